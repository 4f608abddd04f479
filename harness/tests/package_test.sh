#!/usr/bin/env bash
# Installs the build, and uses it from outside the checkout as a user would.
# usage: package_test.sh BUILD DIGEST_PROGRAM
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
build=$1 digest=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "FAILED: $1" >&2; cat output >&2; exit 1; }
expect() { grep -qF -- "$1" output || fail "no \"$1\" in the output"; }

cmake --install "$build" --prefix "$work/prefix" >output
PKG_CONFIG_PATH=$(dirname "$(find prefix -name zksim.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs zksim cmocka)"
cp "$source/scenarios/examples/failover.c" .

echo "the example builds with pkg-config, passes, and opens no real socket"
cc -DTHREADED failover.c "${flags[@]}" -o failover
ZKSIM_SEEDS=10 strace -f -qq -e trace=network -e signal=none -o calls ./failover >output 2>&1 || fail "the example"
expect "[  PASSED  ] 3 test(s)."
[ ! -s calls ] || fail "real network calls: $(head -n 3 calls)"

echo "with its flaw, exactly the first and the last test fail"
! FLAWED=1 ./failover >output 2>&1 || fail "the flaw was missed"
expect "[       OK ] lost_reply_leaves_no_orphan"
[ "$(grep -c '^  .*"leader" has 2 holders' output)" = 2 ] || fail "expected two reports of two leaders"

echo "the command in a report repeats the failure"
command=$(sed -n 's/^  \(repeat\|replay\) *//p' output | tail -n 1)
headline=$(grep '^  .*"leader" has 2 holders' output | tail -n 1)
! FLAWED=1 bash -c "$command" >output 2>&1 || fail "\"$command\" passed"
expect "$headline"

echo "a program that hides the interposers is told how to link"
cc failover.c "${flags[@]}" -Wl,--exclude-libs,ALL -o hidden
! ./hidden >output 2>&1 || fail "it ran"
expect "would miss the simulator"
expect "pkg-config --libs zksim"

echo "the headers compile as C++"
cat >headers.cpp <<'PROGRAM'
#include <csetjmp>
#include <cstdarg>
#include <cstddef>
extern "C" {
#include <cmocka.h>
}
#include <zksim/cmocka.h>
static void waits() { zksim_eventually(zksim_now() == 5, 5); }
int main() {
    const CMUnitTest tests[] = {zksim_test(waits), zksim_test(waits, .seeds = 3)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
PROGRAM
c++ -std=c++20 -Wall -Wextra -Werror headers.cpp "${flags[@]}" -o headers
./headers >output 2>&1 || fail "the C++ program"

echo "the digest depends on neither the address layout nor the real clock"
expected=$("$digest")
[ "$(setarch -R "$digest")" = "$expected" ] || fail "setarch -R changed the digest"
second=$(date +%s)
while [ "$(date +%s)" = "$second" ]; do "$digest" >/dev/null; done # the client takes its first xid from this
[ "$(TZ=Asia/Kathmandu "$digest")" = "$expected" ] || fail "the time of day changed the digest"
