# Intel's ITT library, for the tests. Debian has none; without micromamba they are skipped.
out/ittapi:
	@! command -v micromamba >/dev/null || \
		micromamba create --quiet --yes --no-deps --prefix '$(CURDIR)/$@' -c conda-forge ittapi-static

test sanitize: out/ittapi
