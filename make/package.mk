.PHONY: package

package: all cross
	@test -s out/release/generated/gui-page.html || { echo 'A package needs the GUI: install Node.js 26 and npm.' >&2; exit 1; }
	@rm -rf build/packages out/release/deb
	@mkdir build/packages
	@cd out/release && cpack -B deb >cpack.log
	@cp -v out/release/deb/*.deb build/packages
	@scripts/make-tarball out/release build/packages
