#!/usr/bin/env bash
# The digest depends on neither the address layout nor the real clock.
# usage: digest_test.sh DIGEST_PROGRAM
set -euo pipefail
digest=$1

fail() { echo "FAILED: $1" >&2; exit 1; }

expected=$("$digest")
[ "$(setarch -R "$digest")" = "$expected" ] || fail "setarch -R changed the digest"
second=$(date +%s)
while [ "$(date +%s)" = "$second" ]; do "$digest" >/dev/null; done # the client takes its first xid from this
[ "$(TZ=Asia/Kathmandu "$digest")" = "$expected" ] || fail "the time of day changed the digest"
