#!/usr/bin/env bash
# Builds and runs programs that were written for release 0.1.0 against an installed zksim. last_release/ is
# a copy of a part of that release's scenarios/. When this fails, mend the library and not the copy.
# usage: last_release_test.sh PREFIX
# shellcheck source=harness/tests/package/support.sh
source "$(dirname "$0")/support.sh"
use_prefix "$1"
PATH=$1/bin:$PATH
cp -r "$here/last_release/." .

# passes PACKAGES SOURCE...: the program that is made of them.
passes() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs "$1" cmocka)"
    echo "$2"
    succeeds cc -Wall -Werror -D_GNU_SOURCE -DREPLAYS='"examples/replays"' "${@:2}" "${flags[@]}" -o program
    succeeds env ZKSIM_SUMMARY=1 ./program
    expect_pattern '^(zksim: passed|\[  PASSED  \] [1-9])'
    expect_no SKIPPED
}

echo "the copy is unchanged"
succeeds sha256sum --check --quiet SHA256SUMS

for example in ten_latches three_caches order_numbers five_permits master; do
    passes "zksim zkrecipes" examples/$example.c
done
passes "zksim-server zkrecipes" examples/paths.c
passes "zksim zkrecipes" recipes/{latch_faults,election,stage}.c
passes "zksim zkrecipes" recipes/{semaphore,errand,stage}.c

passes zksim examples/failover.c
fails env FLAWED=1 ./program
expect '"leader" has 2 holders'

passes zksim examples/incident.c
fails env FIXES=1 ./program
expect late_grant.replay
expect "has 2 holders"

echo examples/lock_failover.sh
succeeds zksim exec --servers 3 --speed 20 -- examples/lock_failover.sh
