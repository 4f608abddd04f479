import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.curator.framework.*;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.retry.RetryForever;

/** Curator's LeaderLatch passes on in order, when a latch closes and when a session expires. Argument: the hosts. */
public class CuratorLatch {
    static final List<LeaderLatch> latches = new ArrayList<>();

    static void eventually(String claim, Callable<Boolean> condition) throws Exception {
        for (int waitedMs = 0; !condition.call(); waitedMs += 5, Thread.sleep(5))
            if (waitedMs > 30000) throw new AssertionError("never true: " + claim);
    }

    static void expectOnlyLeader(int index) throws Exception {
        LeaderLatch leader = latches.get(index);
        eventually("only " + index + " leads",
                   () -> latches.stream().allMatch(latch -> latch.hasLeadership() == (latch == leader)));
    }

    public static void main(String[] arguments) throws Exception {
        List<CuratorFramework> clients = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            CuratorFramework client = CuratorFrameworkFactory.newClient(arguments[0], 4000, 4000, new RetryForever(50));
            client.start();
            clients.add(client);
            LeaderLatch latch = new LeaderLatch(client, "/election", "contender" + i);
            latches.add(latch);
            latch.start();
            eventually(i + " has joined", () -> latch.getParticipants().size() == latches.size());
        }
        expectOnlyLeader(0);
        latches.get(0).close();
        expectOnlyLeader(1);
        // The client drops its session without a word, as in a crash. It must not come back: Curator 5.4 would take
        // the old session's node for its own and lead for good, on a real ZooKeeper too.
        clients.get(1).getZookeeperClient().getZooKeeper().getTestable().injectSessionExpiration();
        clients.get(1).close();
        latches.remove(1);
        expectOnlyLeader(1);
        eventually("the last is alone", () -> latches.get(1).getParticipants().size() == 1);
        System.exit(0);
    }
}
