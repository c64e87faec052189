################################################################################
#
# rlx-kissfft
#
################################################################################

RLX_KISSFFT_VERSION = 131.1.0
RLX_KISSFFT_SITE = $(call github,mborgerding,kissfft,$(RLX_KISSFFT_VERSION))
RLX_KISSFFT_LICENSE = BSD-3-Clause
RLX_KISSFFT_LICENSE_FILES = COPYING
RLX_KISSFFT_INSTALL_STAGING = YES
# In a cross-build, this version has no defaults for the first two.
RLX_KISSFFT_CONF_OPTS = \
	-DCMAKE_INSTALL_INCLUDEDIR:PATH=include \
	-DCMAKE_INSTALL_LIBDIR:PATH=lib \
	-DKISSFFT_DATATYPE=float \
	-DKISSFFT_TEST=OFF \
	-DKISSFFT_TOOLS=OFF

$(eval $(cmake-package))
