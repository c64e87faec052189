"""The tool that runs boards' real drivers, and what rlx does on them. Nothing is computed there."""

import json

import pytest

from support import json_lines
from support.boards import require_emulator
from tools.boards import build, disassembly
from tools.boards.bench import BOARDS, Workload, compile_workload, emulate
from tools.boards.code import inner_loop

# In each, a loop that loads and multiplies lies between a load and a store.
V3D = """MESA_SHADER_COMPUTE prog 1/0 QPU:
0x0000000000000000 add tmua, rf0, rf1            ; nop
0x0000000000000000 add tmuau, rf0, rf2           ; nop (0xfffffffc / -nan)
0x0000000000000000 add tmuau, rf0, rf3           ; fmul rf4, rf5, rf6 (0xfffffffa / -nan)
0x0000000000000000 bu.anyap  -48, r:unif (0xffffffec / -nan)
0x0000000000000000 nop                           ; mov tmud, rf4
0x0000000000000000 add tmua, rf0, rf7            ; fmul rf4, rf5, rf6
0x0000000000000000 nop                           ; vfmul rf4, rf5, rf6
0x0000000000000000 add tmua, rf0, rf8            ; mov tmud, rf4
SHADER-DB-0 - MESA_SHADER_COMPUTE shader: 8 inst, 2 threads, 9 max-temps, 1:2 spills:fills, 0 nops
"""
VALHALL = """block0 {
   FMA.f32 r0, r0, r0, r0
} from block1

   LD_BUFFER.i32.unsigned.slot0 @r0, r1, r2
   LD_BUFFER.i128.unsigned.slot1 @r4:r5:r6:r7, r1, r2
   LOAD.i64.unsigned.slot2.wait2 @r2:r3, thread_local_pointer.w0, offset:8
   STORE.i32.force.slot0 @r0, thread_local_pointer.w0, offset:0
   FMA.v2f16 r8, r4, r2, ^r8
   FMA.v2f16 r8, r5, r3, ^r8
   IMUL.i32 r1, r1, r2
   BRANCHZ.eq.reconverge 0x0, offset:-7

   STORE.i32.slot0 @r8, ^r2, offset:0
SHADER-DB: shader: 9 inst, 0.1 fma, 0.2 cvt, 0.1 sfu, 5.0 ls, 2 threads, 1:2 spills:fills
"""
IR3 = """MESA: info: Native code for unnamed CL shader (null) with sha1 0:
MESA: info: @in(r0.x)	in1 (wrmask=0x7)
MESA: info: ldp.u32 r1.x, p[r0.w], 1
MESA: info: l1:
MESA: info: isam.v.base0 (u32)(xyzw)r1.z, r1.y, s#0, t#5
MESA: info: (sy)ldp.u32 r4.x, p[r0.w+4], 2
MESA: info: stp.u32 p[r0.w], r1.x, 1
MESA: info: (rpt3)mad.f32 r2.x, (r)r1.z, r4.x, (r)r2.x
MESA: info: br p0.y, #l7
MESA: info: jump #l1
MESA: info: l7:
MESA: info: stib.b.untyped.1d.u32.4.imm.base0 r2.x, r0.x, 3
MESA: info: ; CL: outputs:
MESA: info: ; CL prog 1/1: 0 last-helper, 0 half, 5 full, 12 constlen
"""


@pytest.mark.parametrize(
    ("board", "dump"), [("pi5", V3D), ("mali", VALHALL), ("adreno", IR3)], ids=list(BOARDS)
)
def test_a_listing_gives_its_spills_and_its_inner_loop(board, dump):
    code = BOARDS[board].read(dump)
    loop = inner_loop(code)
    assert (code.spills, code.fills) == (1, 2)
    assert (loop.load_bits, loop.stores, loop.multiply_adds) == ({128: 1, 64: 1}, 1, 4)
    assert loop.accesses_a_multiply_add == 0.75


def test_a_listing_without_statistics_is_an_error():
    with pytest.raises(build.BoardError, match="has its format changed"):
        disassembly.read_valhall(VALHALL.partition("SHADER-DB")[0])


@pytest.mark.slow
def test_the_loads_of_the_pis_shaders_add_up_to_the_words_that_they_collect():
    require_emulator()
    for shader in compile_workload("pi5", Workload("minilm-l6", ("1x16",), layers=1)).shaders:
        instructions = shader.code.instructions
        words = sum(i.text.count("ldtmu") + i.text.count("ldunifa") for i in instructions)
        assert sum(sum(i.loads) for i in instructions) == 32 * words > 0


def run_on(board, *arguments):
    require_emulator()
    root = build.obtain_root()
    output = emulate(BOARDS[board], root, build.build_command(build.SOURCE, root), [*arguments])
    return json_lines("\n".join(line for line in output.splitlines() if line.startswith('{"')))


@pytest.mark.slow
@pytest.mark.parametrize("board", BOARDS)
def test_auto_passes_over_a_boards_gpu(board):
    devices = run_on(board, "devices", "--json")
    assert [(d["kind"], d["auto"]) for d in devices] == [("cpu", True), ("integrated", False)]


@pytest.mark.slow
def test_tuning_does_not_trust_a_gpu_that_computes_nothing(tmp_path, monkeypatch):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    sizes |= {"num_hidden_layers": 1, "vocab_size": 50, "type_vocab_size": 2}
    config = {"model_type": "bert", "max_position_embeddings": 16} | sizes
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("RLX_TUNING", str(tmp_path / "tuning.ini"))
    results = run_on("adreno", "tune", "--json", "--seconds=3600", str(tmp_path))
    assert [result["device"] for result in results if result["wins"]] == ["cpu"]
    faults = {result["fault"] for result in results if result["device"] != "cpu"}
    assert faults == {'its results are wrong; run "rlx check"'}
