"""Buffers of structs and vectors: what is filled, what is compared, and what is refused."""

import struct
import unittest

from harness import KernelTest, buffer

HIT = """
  typedef struct { char tag; float depth; int id; } Hit;
  typedef union { uint bits; float number; } Unrelated;
"""
HIT_FIELDS = [{"type": "s8"}, {"type": "f32", "name": "depth"}, {"type": "s32", "name": "id"}]


def structs(role, fields, **more):
    return {"fields": fields, "count": "N", "role": role, **more}


class ComparedTest(KernelTest):
    def hits(self, output, body="", **fields):
        """P=1 is within 1%, P=2 and P=3 are wrong, and P=4 writes the padding."""
        self.case(
            """if (P == 4) ((global char*)(y + i))[2] = i;
            y[i].tag = 1;
            y[i].depth = x[i] * (P == 1 ? 1.001f : P == 2 ? 4 : 1);
            y[i].id = 100000 + i + (P == 3);"""
            + body,
            "global const float* x, global Hit* y",
            prelude=HIT,
            params={"P": [0, 1, 2, 3, 4]},
            local=[16],
            args=[buffer("in"), output],
            **fields,
        )

    def test_each_member_is_compared_as_its_type_and_padding_not_at_all(self):
        named = {"k P=2 lws=16": "member depth of", "k P=3 lws=16": "member id of"}
        placed = {"k P=2 lws=16": "member at byte 4 of", "k P=3 lws=16": "member at byte 8 of"}
        own = [HIT_FIELDS[0], {**HIT_FIELDS[1], "tolerance": 0.01}, HIT_FIELDS[2]]
        for output, fields, rejected in [
            (structs("out", HIT_FIELDS), {"tolerance": 0.01}, named),
            (structs("out", HIT_FIELDS, tolerance=0.01), {}, named),
            (structs("out", own), {}, named),
            (structs("inout", HIT_FIELDS), {"tolerance": 0.01}, named),
            (buffer("out", "u8", "12 * N"), {"tolerance": 0.01}, placed),
        ]:
            with self.subTest(output):
                self.hits(output, **fields)
                self.assert_winner({}, rejected)

    def test_a_member_may_be_left_unchecked(self):
        fields = [*HIT_FIELDS[:2], {"type": "s32", "check": "none"}]
        self.hits(structs("out", fields), tolerance=0.01)
        self.assert_winner({}, {"k P=2 lws=16": "member depth"})

    def test_sorted_structs_stay_whole(self):
        self.case(
            """if (P == 1) i = 63 - i;
            y[atomic_inc(n)] = (Hit){1, x[i], P == 2 ? 63 - i : i};""",
            "global const float* x, global Hit* y, global int* n",
            prelude=HIT,
            params={"P": [0, 1, 2]},
            local=[16],
            args=[
                buffer("in"),
                structs("out", HIT_FIELDS, check="sorted"),
                buffer("scratch", "s32", 1, init=0),
            ],
        )
        self.assert_winner({}, {"k P=2 lws=16": "once sorted"})

    def test_each_member_has_its_own_sum(self):
        self.case(
            "y[P == 1 ? 63 - i : i] = (Hit){1, x[i], P == 2 ? 2 : 1};",
            "global const float* x, global Hit* y",
            prelude=HIT,
            params={"P": [0, 1, 2]},
            local=[16],
            args=[buffer("in"), structs("out", HIT_FIELDS, check="sum")],
            tolerance=1e-5,
        )
        self.assert_winner({}, {"k P=2 lws=16": "member id of argument 1 (y), the sum is 128"})

    def test_the_fourth_lane_of_a_vector_of_three_is_padding(self):
        body = """
          float3 v = 2 * x[i] + (float3)(0, 0, P == 2);
          if (P == 0) vstore3(v, 0, (global float*)(y + i));
          else vstore4((float4)(v, 7), 0, (global float*)(y + i));"""
        lanes = [{"type": "f32", "count": 4}]
        for pointee, output in [
            ("float3", buffer("out", count="4 * N")),
            ("point", buffer("out", count="4 * N")),
            ("Body", buffer("out", count="4 * N")),
            ("Body", structs("out", lanes)),
            ("float3", structs("out", [{"type": "f32", "width": 3}])),
        ]:
            for order in ([0, 1, 2], [1, 0, 2]):
                with self.subTest(pointee=pointee, output=output, order=order):
                    self.case(
                        body,
                        f"global const float3* x, global {pointee}* y",
                        prelude="typedef float3 point; typedef struct { float3 at; } Body;\n",
                        params={"P": order},
                        local=[16],
                        args=[buffer("in", count="4 * N"), output],
                    )
                    self.assert_winner({}, {"k P=2 lws=16": "element 0 is"})

    def test_what_follows_a_unions_first_member_is_compared(self):
        self.case(
            "y[i].whole = 1000 * x[i] + (P << 20);",
            "global const float* x, global Either* y",
            prelude="typedef union { char low; int whole; } Either;\n",
            params={"P": [0, 1]},
            local=[16],
            args=[buffer("in"), buffer("out", "u8", "4 * N")],
        )
        self.assert_winner({"P": 0}, {"k P=1 lws=16": "wrong output"})


class FilledTest(KernelTest):
    def test_each_member_is_filled_as_its_type(self):
        self.write("want.bin", struct.pack("64i", *[1] * 64))
        inner = {"fields": [{"type": "u8", "init": 9}, {"type": "f32", "width": 2}], "count": 2}
        fields = [{"type": "f16"}, {"type": "u8", "count": 16, "init": {"range": [3, 5]}}, inner]
        self.case(
            """float scale = vload_half(0, (global const half*)&x[i].scale);
            y[i] = fabs(scale) <= 1 && x[i].q[15] >= 3 && x[i].q[15] < 5 && x[i].more[1].nine == 9
                   && fabs(x[i].more[1].v.y) <= 1 && x[i].more[1].v.y != x[i].more[0].v.y;""",
            "global const Block* x, global int* y",
            prelude="""typedef struct {
              ushort scale; uchar q[16]; struct { uchar nine; float2 v; } more[2]; } Block;\n""",
            local=[16],
            args=[structs("in", fields), buffer("out", "s32", expected="want.bin")],
        )
        self.assert_winner({}, {})


class RefusedTest(KernelTest):
    PRELUDE = (
        HIT
        + """
      typedef struct { int n; float4 v[2]; float4 w; } P;
      typedef struct { float x, y, z; } Point;
      struct Tagged { short a; int b; };
      typedef global const long* longs;
      typedef struct { int a; char pad[4]; long b; } Spelled;
      typedef struct { int n; float scale; float data[1]; } Header;
      typedef struct { char3 a; char b; float3 c[2]; float d; bool e; } Threes;
    """
    )

    def check(self, parameter, argument, reason):
        with self.subTest(parameter=parameter, argument=argument):
            self.case(
                "y[i] = i;",
                f"{parameter} x, global float* y",
                prelude=self.PRELUDE,
                args=[argument, buffer("out")],
            )
            log = self.lwstune("check", "suite.json", code=2 if reason else 0)
            self.assertIn(reason, log.stdout + log.stderr)
            self.assertNotIn("warning", log.stderr)

    def test_the_size_of_an_element(self):
        for parameter, argument, reason in [
            ("global int*", buffer("in", "s64"), "says s64; give it that type, or u8"),
            ("global long*", buffer("in", "s32"), "says s32"),
            ("global int2*", buffer("in", "s16"), "says s16"),
            ("longs", buffer("in", "s32"), "the suite says s32"),
            ("global int*", buffer("in", "u8"), ""),
            ("global int*", buffer("in", "u8", 63), "make its count a multiple of 4"),
            ("global uchar*", buffer("in"), ""),
            ("global float4*", buffer("in", count=63), ""),
            ("global float3*", buffer("in", count=63), "multiple of 4"),
            ("global float3*", buffer("in", count=48, shape=[16, 3]), "pad that axis to 4"),
            ("global Point*", buffer("in", count=48, shape=[16, 3]), ""),
            ("global Point*", buffer("in", count=48, shape=[12, 4]), "last axis has 16"),
            ("global Hit*", buffer("in", count=48), "not all f32; describe them in 'fields'"),
            ("global Hit*", buffer("in", "u8", 64), "multiple of 12"),
            ("global Hit*", structs("in", HIT_FIELDS, packed=True), "has 12 bytes, but"),
            ("global Spelled*", structs("in", [{"type": "s32"}, {"type": "s64"}]), ""),
            ("global Unrelated*", buffer("in"), ""),
            ("Unrelated", {"type": "f32", "value": 2}, ""),
            ("global Header*", buffer("in", count=64), ""),
            ("local long*", buffer("local", "s32"), "says s32"),
            ("local Hit*", structs("local", HIT_FIELDS), ""),
        ]:
            self.check(parameter, argument, reason)

    def test_the_offset_of_each_member(self):
        short, whole = {"type": "s16"}, {"type": "s32"}
        for fields, more, reason in [
            ([short, whole], {}, ""),
            ([short, short, whole], {}, ""),
            ([short, {**whole, "offset": 4}], {"packed": True}, ""),
            ([whole, short], {}, "has a short at byte 0, but what the suite gives has s32"),
            ([short, whole], {"packed": True, "bytes": 8}, "int at byte 4"),
            ([short, {"type": "f32"}], {}, "the kernel's has short at 0, int at 4"),
            ([short, {**whole, "offset": 1}], {}, "field 'offset': it must be from 2"),
        ]:
            self.check("global struct Tagged*", structs("in", fields, **more), reason)
        threes = [
            {"type": "s8", "width": 3},
            {"type": "s8"},
            {"type": "f32", "width": 3, "count": 2},
            {"type": "f32"},
            {"type": "u8"},
        ]
        self.check("global Threes*", structs("in", threes), "")
        layout = "float[3] at 16, float[3] at 32, float at 48, char at 52"
        self.check("global Threes*", structs("in", threes[:3], bytes=64), layout)

    def test_an_array_of_vectors_by_value(self):
        first, last = {"type": "s32", "value": 7}, {"type": "f32", "value": [0, 0, 0, 0]}
        array = {"type": "f32", "value": list(range(1, 9))}
        self.check("P", {"fields": [first, {**array, "count": 8}, last]}, "give it a 'width'")
        self.write("want.bin", struct.pack("64f", *[16] * 64))
        self.case(
            "y[i] = 10 * x.v[0].x + x.v[1].y;",
            "P x, global float* y",
            prelude=self.PRELUDE,
            local=[16],
            args=[
                {"fields": [first, {**array, "count": 2, "width": 4}, last]},
                buffer("out", expected="want.bin"),
            ],
        )
        self.assert_winner({}, {})

    def test_mistakes_in_fields_are_named(self):
        self.write("hits.bin", bytes(12 * 64))
        own_init = [{"type": "s8", "init": 1}, *HIT_FIELDS[1:]]
        for argument, reason in [
            (structs("in", HIT_FIELDS, init={"file": "hits.bin"}), ""),
            (structs("in", own_init, init={"file": "hits.bin"}), "no member can have an 'init'"),
            (structs("in", [{"type": "s8", "init": "a.npy"}]), "member 0: field 'init': a file"),
            (structs("in", HIT_FIELDS, init=1000), "1000 does not fit the type s8"),
            (structs("in", HIT_FIELDS, type="f32"), "field 'type': there is no such field"),
            (structs("in", [{"type": "f32", "width": 5}]), "a vector has 2, 3, 4, 8 or 16"),
            (structs("in", [{"fields": HIT_FIELDS, "count": 10**9}]), "limit of 1024 members"),
            (structs("in", []), "a list of the struct's members"),
        ]:
            self.check("global Hit*", argument, reason)


if __name__ == "__main__":
    unittest.main()
