# The GUI's own checks. Its tests run with the other end-to-end tests.
.PHONY: web-packages lint-web format-web

web-packages:
	@scripts/install-packages test
	@scripts/install-web-packages all

lint-web: web-packages
	cd web && npx tsc && npx biome ci --error-on-warnings

format-web: web-packages
	@cd web && npx biome check --write

test sanitize bench: web-packages
lint: lint-web
format: format-web
