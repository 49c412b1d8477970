# `make arm64` cross-builds into build/arm64; ARM64_GOALS chooses what: all, static, unit-tests.
# It uses clang and a private sysroot, since Debian's cross-gcc would remove gcc-multilib.
ARM64_GOALS ?= all

.PHONY: arm64
arm64:
	$(Q)sysroot=$$(scripts/sysroot arm64) && $(MAKE) --no-print-directory O=build/arm64 \
		ARCH=aarch64 AR=llvm-ar STRIP=llvm-strip LDFLAGS=-fuse-ld=lld \
		CC="$(CLANG) --target=aarch64-linux-gnu --sysroot=$$sysroot" $(ARM64_GOALS)
