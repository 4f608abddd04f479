// Scenarios for sanitizers_test.sh that meet UBSan's check of dynamic types, which makes system calls of its own.
#include <zksim.h>

namespace {

struct animal {
    virtual ~animal() = default;
};
struct cat : animal {
    int lives = 9;
};
struct dog : animal {
    int tricks = 0;
};

int lives_of(animal *pet) { return static_cast<cat *>(pet)->lives; }

template <typename kind> void has_nine_lives() {
    kind pet;
    zksim_check(lives_of(&pet) == 9, "it is no cat");
}

void shifts_too_far() {
    volatile int places = 40;
    zksim_log("%d", 1 << places);
}

} // namespace

int main() {
    bool failed = zksim_run("right_cast", has_nine_lives<cat>, nullptr).failed;
    failed |= zksim_run("wrong_cast", has_nine_lives<dog>, nullptr).failed;
    failed |= zksim_run("shifts_too_far", shifts_too_far, nullptr).failed;
    return failed;
}
