#!/usr/bin/env bash
# Installs Crackle outside the checkout as docs/install.md says, and uses it there.
# Usage: scripts/check-install.sh pack|git
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$folder"' EXIT
cd "$folder"

case $1 in
  pack) source=./$(npm pack --silent --ignore-scripts "$checkout") ;;
  git) source=git+file://$checkout ;;
esac
eval "$(grep '^export ' "$checkout/docs/install.md")"
echo '{ "type": "module" }' >package.json
npm install --loglevel error "$source"
PATH=$folder/node_modules/.bin:$PATH

# Waits up to three minutes for a command to succeed.
eventually() {
  for _ in $(seq 180); do "$@" && return; sleep 1; done
  echo "Gave up waiting for: $*" >&2
  return 1
}

crackle demo >demo.txt
grep -q 'the coupon broke' demo.txt

crackle simulate --out coupon.wav --duration 3 >/dev/null
crackle train states coupon.wav --out model >/dev/null
crackle run --model model --input coupon.wav --out results
cp -r node_modules/crackle-ae/examples/library .
node library/load-model.js model coupon.wav >states.txt
grep -q '(ok)' states.txt

crackle broker --port 0 --data broker >broker.txt &
eventually grep -q 127.0.0.1 broker.txt
brokers=$(grep -o '127.0.0.1:[0-9]*' broker.txt)
crackle run --model model --brokers "$brokers" 2>worker.txt &
worker=$!
crackle publish coupon.wav --brokers "$brokers"
has_all_states() {
  crackle export states --brokers "$brokers" --out states.jsonl >/dev/null &&
    [ "$(wc -l <states.jsonl)" = "$(wc -l <results/states.jsonl)" ]
}
has_ended() { ! kill -0 $worker 2>/dev/null; }
eventually eval 'has_ended || has_all_states'
if has_ended; then cat worker.txt >&2; exit 1; fi
kill $worker
wait $worker
cat worker.txt >&2
echo "Installed from $1 on Node $(node --version): the demo, the library and both runners work."
