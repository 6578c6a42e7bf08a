#!/bin/sh
# Compiles Confluent's native Kafka client with one line added. As published, it never frees the offsets of a
# transaction, and a worker grows by 128 bytes for each partition in each commit.
set -eu
cd "$(dirname "$0")"
client=$(node -p "path.dirname(require.resolve('@confluentinc/kafka-javascript/package.json'))")
node_home=$(node -p "path.resolve(process.execPath, '../..')")
cd "$client"

destructor='~ProducerSendOffsetsToTransaction()'
loads() { node -e "require('./lib/rdkafka')" 2>/dev/null; }
if loads && ! grep -qF "$destructor {}" src/workers.cc; then exit 0; fi

[ -f src/workers.cc.published ] || cp src/workers.cc src/workers.cc.published
sed "s/$destructor {}/$destructor { RdKafka::TopicPartition::destroy(m_topic_partitions); }/" \
  src/workers.cc.published >src/workers.cc

# The system's OpenSSL and Node's own headers, so that nothing is downloaded. A parallel make breaks this build.
unset JOBS MAKEFLAGS
export CKJS_LINKING=dynamic
[ ! -f "$node_home/include/node/node.h" ] || export npm_config_nodedir="$node_home"
# A Node that shares its libuv, as conda's does, keeps that one's headers a level up.
export CXXFLAGS="${CXXFLAGS:-} -idirafter $node_home/include"

# Where the client's own install has just compiled it, only one file has changed.
if loads && [ -f build/Makefile ] && make -C build BUILDTYPE=Release >compile.log 2>&1; then exit 0; fi

echo 'Compiling the Kafka client. This takes a minute or two, once.'
if ! npm_config_build_from_source=true npm run --silent install >compile.log 2>&1; then
  echo "That failed: see $client/compile.log. It needs a C++ compiler, make, Python 3 and the headers of" >&2
  echo 'OpenSSL and zlib (Debian: apt install g++ make python3 libssl-dev zlib1g-dev).' >&2
  echo 'Trying the published binary, which needs the internet and leaks memory.' >&2
  cp src/workers.cc.published src/workers.cc
  npm run --silent install
fi
