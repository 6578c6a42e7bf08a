SOURCES := $(shell find src schemas scripts -type f ! -name generated.ts) tsconfig.json

.PHONY: build test lint format typecheck

build: dist/cli/main.js

dist/cli/main.js: $(SOURCES)
	npm run --silent build

test: build
	npx vitest run

lint:
	npx biome check --error-on-warnings

format:
	npx biome check --write

typecheck: build
	npx tsc --noEmit
.DELETE_ON_ERROR:
