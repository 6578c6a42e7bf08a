DATA ?= ../shared/data
ONLY ?= *
FROM ?= pack
FAULTS ?= 100
DRAWS ?= 200
KILLS ?= 50
SEED ?= 1

CRACKLE := node dist/cli/main.js
SOURCES := $(shell find src schemas scripts -type f ! -name generated.ts) tsconfig.json
PACKAGES := node_modules/.installed-$(firstword $(shell cksum package-lock.json))

.PHONY: build kafka-client demo demo-kafka test lint format typecheck reference validate bench interop chaos chaos-plant chaos-processes chaos-gateway chaos-upgrade soak fixtures pack check-install
.DELETE_ON_ERROR:
.NOTPARALLEL:

# Without Maven there is no local broker, and all else still works.
build: dist/cli/main.js kafka-client
	@if command -v mvn >/dev/null; then $(CRACKLE) broker --fetch-only; fi

demo: dist/cli/main.js
	@$(CRACKLE) demo

demo-kafka: build
	@$(CRACKLE) demo --kafka

test: build
	npx vitest run

lint: $(PACKAGES)
	npx biome check --error-on-warnings

format: $(PACKAGES)
	npx biome check --write

typecheck: dist/cli/main.js
	npx tsc --noEmit

interop: build .venv/interop.installed
	.venv/bin/python checks/interop/run.py
	promtool test rules checks/interop/rules.test.yml

chaos: chaos-plant chaos-processes chaos-gateway chaos-upgrade

# It builds the first release from the repository's history.
chaos-upgrade: build
	node checks/chaos/upgrade.ts
	node checks/chaos/upgrade.ts --expired

chaos-plant: build
	node checks/chaos/plant.ts --draws $(DRAWS) --seed $(SEED)

chaos-processes: build
	node checks/chaos/run.ts --faults $(FAULTS) --seed $(SEED)
	node checks/chaos/run.ts --faults 2 --without-transactions

chaos-gateway: build
	node checks/chaos/gateway.ts --kills $(KILLS) --seed $(SEED)

soak: build
	node checks/chaos/memory.ts backlog
	node checks/chaos/farm.ts
	node checks/chaos/memory.ts soak

# At each release: what later ones must still be able to read.
fixtures: dist/cli/main.js
	node scripts/write-fixtures.ts

pack: dist/cli/main.js
	npm pack

check-install: dist/cli/main.js
	scripts/check-install.sh $(FROM)

# The pages of docs/reference/, which are generated from declarations in the code.
reference: dist/cli/main.js
	node scripts/write-reference.ts

# Each runs every script of its folder, or those that ONLY names, and fails at the end if one missed.
validate bench: %: build .venv/%.installed
	@status=0; for script in checks/$@/$(ONLY).ts; do node $$script $(abspath $(DATA)) || status=1; done; exit $$status

$(PACKAGES):
	@node -e 'process.exit(+(parseInt(process.versions.node) < 26))' 2>/dev/null && command -v npm >/dev/null || \
	  { echo 'Crackle needs Node 26 or later, with npm. Install it from nodejs.org.' >&2; exit 1; }
	npm ci
	touch $@

dist/cli/main.js: $(PACKAGES) $(SOURCES)
	npm run --silent build

# The script looks at the binary each time, and compiles only if that is not good.
kafka-client: $(PACKAGES)
	@sh infra/kafka/build-client.sh

# Python serves only as an independent peer. ONNX Runtime and h5py have no build for 3.15.
.venv/%.installed: checks/%/requirements.txt checks/peers/requirements.txt
	python$(shell cat .python-version) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
