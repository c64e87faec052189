SUMMARY = "The SoX resampler library"
DESCRIPTION = "Changes the sample rate of sound, as rlx does for its examples."
HOMEPAGE = "https://sourceforge.net/projects/soxr/"
SECTION = "libs"
LICENSE = "LGPL-2.1-or-later"
LIC_FILES_CHKSUM = "file://LICENCE;md5=1f6605fc6dfe53a780959dfef7061f77"

SRC_URI = "${SOURCEFORGE_MIRROR}/soxr/${BP}-Source.tar.xz;subdir=${BP};striplevel=1"
SRC_URI[sha256sum] = "b111c15fdc8c029989330ff559184198c161100a59312f5dc19ddeb9b5a15889"

inherit cmake

# The first lets CMake 4 read a project that asks for 3.1.
EXTRA_OECMAKE += "\
    -DCMAKE_POLICY_VERSION_MINIMUM=3.5 \
    -DBUILD_TESTS=OFF \
    -DWITH_LSR_BINDINGS=OFF \
    -DWITH_OPENMP=OFF \
"
