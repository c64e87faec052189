avx2 = ['-mavx2', '-mfma', '-mf16c']
avx512 = avx2 + ['-mavx512f', '-mavx512bw', '-mavx512vl', '-mavx512dq', '-mprefer-vector-width=512']
variants = {'plain': ['-DRLX_PLAIN']}
if host_machine.cpu_family() == 'x86_64'
  variants += {
    'avx2': avx2,
    'avx2-vnni': avx2 + ['-mavxvnni'],
    'avx512': avx512,
    'avx512-vnni': avx512 + ['-mavx512vnni'],
    'amx': avx512 + ['-mavx512vnni', '-mamx-tile', '-mamx-int8'],
  }
elif host_machine.cpu_family() == 'aarch64'
  # GCC would load all of a tile's weights first, and then run out of registers.
  unscheduled = cc.get_supported_arguments('-fno-schedule-insns')
  variants += {
    'neon': [],
    'neon-dotprod': ['-march=armv8.2-a+dotprod'],
    'neon-f16': ['-march=armv8.2-a+dotprod+fp16fml'],
    'neon-i8mm': ['-march=armv8.2-a+dotprod+fp16fml+i8mm'] + unscheduled,
  }
endif

# The first lets loops say that they may be vectorised, and needs no OpenMP at run time.
kernel_arguments = ['-fopenmp-simd', '-ffp-contract=fast', '-fno-trapping-math']
kernel_libraries = []
foreach name, arguments : variants
  kernel_libraries += static_library(
    name,
    'kernels.c',
    c_args: kernel_arguments + arguments + [
      '-DRLX_VARIANT=rlx_kernels_' + name.underscorify(),
      '-DRLX_VARIANT_NAME="@0@"'.format(name),
    ],
    include_directories: core_includes,
    dependencies: glib,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
