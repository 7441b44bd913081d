.PHONY: package

package: all cross
	@rm -rf build/packages out/release/deb
	@mkdir build/packages
	@cd out/release && cpack -B deb >cpack.log
	@cp -v out/release/deb/*.deb build/packages
	@scripts/make-tarball out/release build/packages
