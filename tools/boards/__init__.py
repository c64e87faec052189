"""Puts rlx's shaders through the real compilers of small boards' GPUs, with no board.

Debian's arm64 Mesa has the drivers, and its no-op shims stand in for their kernels. A cross-built
`rlx bench` runs on them under qemu-user. Submits do nothing, so there are no results or times.
"""
