#!/usr/bin/env bash
# Sweeps a user's programs under ASan, UBSan, the leak check and gcov, with a zksim that was built without them.
# usage: sanitizers_test.sh PREFIX C_COMPILER CXX_COMPILER GCOV_COMMAND...
# shellcheck source=harness/tests/package/support.sh
source "$(dirname "$0")/support.sh"
use_prefix "$1"
cc=$2 cxx=$3 gcov=("${@:4}")
read -ra flags <<<"-g $(pkg-config --cflags --libs zksim)"
unset ASAN_OPTIONS UBSAN_OPTIONS LSAN_OPTIONS
export ZKSIM_JOBS=1

# passes PROGRAM SCENARIO: and no tool has anything to say.
passes() {
    succeeds env ZKSIM_FILTER="$2" ZKSIM_SEEDS=3 "$1"
    [ ! -s output ] || fail "$2 printed something"
}

# finds SCENARIO: a scenario of findings.c, whose culprit says so in each seed that passes. Sets `seed`.
finds() {
    fails env ZKSIM_FILTER="$1" ./findings
    seed=$(grep -c "^the culprit is careful" output || true)
    seed=$((seed + 1))
    expect "$1 failed at seed $seed"
    expect "ZKSIM_REPLAY=zksim-failures/$1-$seed.replay"
}

succeeds "$cc" -fsanitize=address,undefined "$here/findings.c" "${flags[@]}" -o findings

echo "sound code is clean, though threads wait and are killed with the only pointers to their memory"
passes ./findings sound
ASAN_OPTIONS=detect_stack_use_after_return=1 passes ./findings sound

echo "ASan's findings come with their seed, thread and line"
finds use_after_free
expect "AddressSanitizer: heap-use-after-free in culprit/0"
expect_pattern "#0 .* in use_after_free .*findings.c:[0-9]+"
finds overrun_the_stack
expect "AddressSanitizer: stack-buffer-overflow in culprit/0"

echo "so does a leak"
finds leak
expect "memory was leaked; LeakSanitizer's report is above"
expect_pattern "#1 .* in leak .*findings.c:[0-9]+"

echo "and undefined behaviour, without halt_on_error"
finds overflow
expect_pattern "findings.c:[0-9]+: UndefinedBehaviorSanitizer: signed-integer-overflow in culprit/0: .*2147483647 \+ 1"
expect_pattern "blunder at findings.c:[0-9]+"

echo "a suppressed finding fails no seed"
echo "signed-integer-overflow:^overflow$" >suppressions
succeeds env UBSAN_OPTIONS=suppressions=suppressions ZKSIM_FILTER=overflow ZKSIM_SEEDS="$seed" ./findings
expect_no WARNING

echo "the leak check works alone, with the option that the manual gives"
succeeds "$cc" -fsanitize=leak "$here/findings.c" "${flags[@]}" -o findings
LSAN_OPTIONS=fast_unwind_on_malloc=0 finds leak
expect "memory was leaked"

echo "UBSan tells a right cast from a wrong one, also twice in one process"
succeeds "$cxx" -fsanitize=undefined "$here/casts.cpp" "${flags[@]}" -o casts
passes ./casts right_cast
fails ./casts
expect "wrong_cast failed at seed 1"
expect_pattern "casts.cpp:[0-9]+: UndefinedBehaviorSanitizer: dynamic-type-mismatch in test/0"
fails env ZKSIM_THREADS=1 ZKSIM_SEED=1 timeout 60 ./casts
expect "wrong_cast failed at seed 1"
expect "UndefinedBehaviorSanitizer: invalid-shift-exponent in test/0"

echo "gcov counts each run, also in a library that exports only its own names, and no exit handler runs for it"
echo 'int in_a_library(int number) { return number + 1; }' >library.c
echo '{ global: in_a_library; local: *; };' >library.map
succeeds "$cc" --coverage -fPIC -I"$1/include" -c library.c "$here/counted.c"
succeeds "$cc" --coverage -shared -Wl,--version-script=library.map library.o -o library.so
succeeds "$cc" --coverage counted.o ./library.so "${flags[@]}" -o counted
succeeds ./counted
runs=$(wc -c <runs)
[ "$runs" -ge 5 ] || fail "only $runs runs"
succeeds "${gcov[@]}" --stdout counted.gcda library.gcda
expect_pattern "^ *$runs:.*once a run"
expect_pattern "^ *$runs:.*return number"
expect_pattern "^ *#####:.*void fail_at_exit"
