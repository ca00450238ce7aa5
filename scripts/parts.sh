# shellcheck shell=bash disable=SC2154 # lib.sh comes first.
# Runs named parts of a script in the background. A part's output goes to build/logs, and is printed
# in one piece when the part is awaited. No part outlives the script.

logs=$root/build/logs
declare -A pids=()

# start NAME COMMAND...
start() {
  local name=$1
  shift
  mkdir -p "$logs"
  say "Starting $name in the background; see build/logs/$name.log"
  # Job control gives the part a process group, and keeps it from ignoring SIGINT.
  set -m
  "$@" </dev/null >"$logs/$name.log" 2>&1 &
  pids[$name]=$!
  set +m
}

# start_idle NAME PROGRAM...  The same, on the processor time that everything else leaves.
start_idle() {
  local name=$1
  shift
  mkdir -p "$logs"
  say "Starting $name at the lowest priority; see build/logs/$name.log"
  # Linux may share the time between sessions first, and each worker of a race has its own. So the
  # part needs a session of low priority; see "The autogroup feature" in sched(7). Only root may
  # set that more often than every 0.1 s.
  env --default-signal=INT setsid nice -n 19 \
    sh -c 'echo 19 2>/dev/null >/proc/self/autogroup; exec "$@"' "$name" "$@" \
    </dev/null >"$logs/$name.log" 2>&1 &
  pids[$name]=$!
  sleep 0.2
}

# await NAME...  Waits for these parts, and ends the script if any of them failed.
await() {
  local name outcome failed=()
  for name in "$@"; do
    outcome=passed
    wait "${pids[$name]}" || outcome=FAILED
    [[ $outcome == passed ]] || failed+=("$name")
    say "$name $outcome, at $SECONDS s"
    cat "$logs/$name.log"
  done
  ((${#failed[@]} == 0)) || die "failed: ${failed[*]}; the output is above, and in build/logs"
}

# Interrupts the parts, so that pytest stops its servers, and kills what is left after 20 s.
stop_parts() {
  trap '' HUP INT TERM
  local groups group deadline=$((SECONDS + 20))
  groups=$(jobs -pr)
  for group in $groups; do kill -INT -- "-$group" 2>/dev/null || true; done
  for group in $groups; do
    while kill -0 -- "-$group" 2>/dev/null && ((SECONDS < deadline)); do sleep 0.1; done
    kill -KILL -- "-$group" 2>/dev/null || true
  done
}

trap stop_parts EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
