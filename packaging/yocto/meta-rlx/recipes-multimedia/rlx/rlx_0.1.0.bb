SUMMARY = "GStreamer plugin that runs small neural models on live streams"
DESCRIPTION = "Elements that transcribe, punctuate, embed and match sound and text, on a Vulkan \
               GPU or the CPU, with their library, the rlx command and the punctuation models."
SECTION = "multimedia"
# The last two are for the built-in models and their vocabularies.
LICENSE = "MIT & CC-BY-SA-4.0 & Apache-2.0"
LIC_FILES_CHKSUM = "file://LICENSE;md5=a245fbfd8da711477a33651ef0f2f07c"

DEPENDS = "cjson glib-2.0 libcsv"

FILESEXTRAPATHS:prepend := "${RLX_SOURCE}:"
SRC_URI = "\
    file://LICENSE;subdir=${BP} \
    file://core;subdir=${BP} \
    file://gst;subdir=${BP} \
    file://meson.build;subdir=${BP} \
    file://meson_options.txt;subdir=${BP} \
    file://pipelines;subdir=${BP} \
    file://shaders;subdir=${BP} \
    file://tools;subdir=${BP} \
    file://weights;subdir=${BP} \
"

inherit meson pkgconfig

PACKAGECONFIG ??= "audio fetch gstreamer ${@bb.utils.filter('DISTRO_FEATURES', 'vulkan', d)}"
PACKAGECONFIG[audio] = "-Daudio=true,-Daudio=false,kissfft libsndfile1 soxr"
PACKAGECONFIG[fetch] = "-Dfetch=true,-Dfetch=false,curl,,ca-certificates"
PACKAGECONFIG[gstreamer] = "-Dgstreamer=true,-Dgstreamer=false,gstreamer1.0 gstreamer1.0-plugins-base"
# The loader is opened at run time, so no automatic dependency finds it.
PACKAGECONFIG[vulkan] = "-Dvulkan=true,-Dvulkan=false,glslang-native vulkan-headers,,vulkan-loader"

# The built-in models to install, with commas between.
RLX_MODELS ?= "punctuate-en,punctuate-en-small,punctuate-de-es-fr"

EXTRA_OEMESON += "\
    -Danalytics=disabled \
    -Dintrospection=disabled \
    -Dmodels=${RLX_MODELS} \
    -Dpackage_origin=meta-rlx \
    -Dpkgconfig.relocatable=false \
    -Dtests=false \
"

# As in Meson's release build, for which the CPU kernels are tuned.
CFLAGS += "-O3"

FILES:${PN} += "${libdir}/gstreamer-1.0/libgstrlx.so"
