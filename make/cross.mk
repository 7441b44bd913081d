# The collector and the agent for the other architecture, in build/MACHINE.
OTHER_MACHINE := $(if $(filter aarch64,$(shell uname -m)),x86_64,aarch64)
OTHER_DEBIAN := $(if $(filter aarch64,$(OTHER_MACHINE)),arm64,amd64)
# Debian's libraries for it, unpacked and not installed.
OTHER_ROOT = $(CURDIR)/out/$(OTHER_MACHINE)-root
# Debian's cross GCC is too old to compile Dwell, and gives only its linker and runtime.
CROSS_OPTIONS = -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=$(OTHER_MACHINE) \
	-DCMAKE_C_COMPILER=clang-22 -DCMAKE_C_COMPILER_TARGET=$(OTHER_MACHINE)-linux-gnu \
	-DCMAKE_C_COMPILER_EXTERNAL_TOOLCHAIN=/usr -DCMAKE_SYSROOT='$(OTHER_ROOT)' \
	-DCMAKE_LIBRARY_ARCHITECTURE=$(OTHER_MACHINE)-linux-gnu -DDWELL_PLAIN_ANALYZER=ON \
	-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY

.PHONY: cross cross-all

cross:
	@scripts/install-packages build cross
	@scripts/unpack-packages $(OTHER_DEBIAN) '$(OTHER_ROOT)' \
		$$(scripts/install-packages --list build | grep -e '-dev$$')
	@$(call tree,$(OTHER_MACHINE),$(CROSS_OPTIONS))
	@ninja -C out/$(OTHER_MACHINE) dwell-collect dwell-agent
	@install -D -C -t build/$(OTHER_MACHINE) \
		$(addprefix out/$(OTHER_MACHINE)/,dwell-collect libdwell-*.so)

# dwell itself too, which lets the tests open results on the other architecture.
cross-all: cross
	@ninja -C out/$(OTHER_MACHINE)

# The linter sees only the host's side of an #if otherwise.
.PHONY: lint-cross
lint-cross: cross
	@scripts/install-packages lint
	clang-tidy-22 --quiet -p out/$(OTHER_MACHINE) src/unwind/$(OTHER_MACHINE).c src/agent/sampler.c

# What the tests boot under QEMU.
.PHONY: guest
guest: cross-all
	@scripts/unpack-packages arm64 out/guest linux-image-cloud-arm64 busybox-static libc6 musl-dev

# Other distributions keep each architecture elsewhere. There, the tests that need these are skipped.
ifneq ($(shell grep -sx ID=debian /etc/os-release),)
lint: lint-cross
test: guest package
endif
