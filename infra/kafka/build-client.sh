#!/bin/sh
# Compiles Confluent's native Kafka client with a leak mended, unless the binary that is there is already good. As
# published, it never frees the offsets of a transaction, and a worker grows by 128 bytes for each partition in each commit.
set -eu
cd "$(dirname "$0")"
client=$(node -p "path.dirname(require.resolve('@confluentinc/kafka-javascript/package.json'))")
node_home=$(node -p "path.resolve(process.execPath, '../..')")
cd "$client"

# The mend puts this mark in the binary. src/runtime/kafka/client-build.ts looks for it, and for the same features.
mark=crackle_frees_transaction_offsets
is_mended() { grep -qsF $mark build/Release/confluent-kafka-javascript.node; }
is_complete() {
  node -e "const { features } = require('./lib/rdkafka');
    process.exit(+!['gzip', 'snappy', 'lz4', 'zstd', 'ssl'].every((one) => features.includes(one)))" 2>/dev/null
}
if is_mended && is_complete; then exit 0; fi

destructor='ProducerSendOffsetsToTransaction::~ProducerSendOffsetsToTransaction()'
mended="$destructor { RdKafka::TopicPartition::destroy(m_topic_partitions); }"
marked="extern \"C\" __attribute__((visibility(\"default\"))) void $mark() {}"
[ -f src/workers.cc.published ] || cp src/workers.cc src/workers.cc.published
sed "s/$destructor {}/$mended $marked/" src/workers.cc.published >src/workers.cc

# The system's libraries and Node's own headers, so that nothing is downloaded. A parallel make breaks this build.
unset JOBS MAKEFLAGS
export CKJS_LINKING=dynamic
[ ! -f "$node_home/include/node/node.h" ] || export npm_config_nodedir="$node_home"
# A Node that shares its libuv, as conda's does, keeps that one's headers a level up.
export CXXFLAGS="${CXXFLAGS:-} -idirafter $node_home/include"

# Where the client's own install has just compiled it, only one file has changed.
if is_complete && make -C build BUILDTYPE=Release >compile.log 2>&1 && is_mended; then exit 0; fi

echo 'Compiling the Kafka client. This takes a minute or two, once.'
# An earlier compile remembers which libraries it did not find.
rm -f deps/librdkafka/config.h deps/librdkafka/config.cache
# A binary that leaks still serves every command but a worker, so it is kept until there is a better one.
rm -rf build.earlier
if is_complete; then mv build build.earlier; fi
if npm_config_build_from_source=true npm run --silent install >compile.log 2>&1 && is_mended && is_complete; then
  rm -rf build.earlier
  exit 0
fi

rm -rf build
[ ! -d build.earlier ] || mv build.earlier build
echo "That failed: see $client/compile.log. It needs a C++ compiler, make, Python 3 and the headers of OpenSSL," >&2
echo 'zlib and zstd (Debian: apt install g++ make python3 libssl-dev zlib1g-dev libzstd-dev). Then run this again.' >&2
exit 1
