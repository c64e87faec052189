################################################################################
#
# rlx
#
################################################################################

RLX_VERSION = 0.1.0
# The package builds the source tree that it is part of.
RLX_SITE = $(BR2_EXTERNAL_RLX_PATH)/../..
RLX_SITE_METHOD = local
RLX_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude '/build*'
RLX_LICENSE = MIT, CC-BY-SA-4.0 (models), Apache-2.0 (vocabularies)
RLX_LICENSE_FILES = LICENSE
RLX_INSTALL_STAGING = YES
RLX_DEPENDENCIES = host-pkgconf cjson gstreamer1 libcsv libglib2
# As in Meson's release build, for which the CPU kernels are tuned.
RLX_CFLAGS = $(TARGET_CFLAGS) -O3

RLX_CONF_OPTS = \
	-Danalytics=disabled \
	-Dintrospection=disabled \
	-Dmodels=$(call qstrip,$(BR2_PACKAGE_RLX_MODELS)) \
	-Dpackage_origin=Buildroot \
	-Dpkgconfig.relocatable=false \
	-Dtests=false

ifeq ($(BR2_PACKAGE_RLX_AUDIO),y)
RLX_CONF_OPTS += -Daudio=true
RLX_DEPENDENCIES += gst1-plugins-base libsndfile libsoxr rlx-kissfft
else
RLX_CONF_OPTS += -Daudio=false
endif

ifeq ($(BR2_PACKAGE_RLX_FETCH),y)
RLX_CONF_OPTS += -Dfetch=true
RLX_DEPENDENCIES += libcurl
else
RLX_CONF_OPTS += -Dfetch=false
endif

RLX_VULKAN_PREFIX = $(call qstrip,$(BR2_PACKAGE_RLX_VULKAN_PREFIX))
ifneq ($(RLX_VULKAN_PREFIX),)
RLX_CONF_OPTS += -Dvulkan=true -Dvulkan_prefix=$(RLX_VULKAN_PREFIX)
else
RLX_CONF_OPTS += -Dvulkan=false
endif

$(eval $(meson-package))
