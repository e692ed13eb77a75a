"""A capture holds only what the program gave to its kernels, and only that of a finished run."""

import struct
import sys
import unittest

from program_harness import SCALE, ProgramTest

SECRET = b"MADE-UP-PASSWORD"
KERNELS = f"""
SECRET = {SECRET!r}
READ_WRITE, WRITE_ONLY, USE_HOST_PTR = 1, 1 << 1, 1 << 3
program = build('''
kernel void fill(global int* y) {{ y[get_global_id(0)] = get_global_id(0); }}
kernel void bump(global int* y) {{ y[get_global_id(0)] += get_global_id(0); }}
kernel void even(global int* y) {{ y[2 * get_global_id(0)] = 0x4d00 + get_global_id(0) % 256; }}
kernel void paint(write_only image2d_t y) {{
  write_imagef(y, (int2)(get_global_id(0), 0), get_global_id(0) / 255.f);
}}
typedef struct {{ char c; long16 v; }} Wide;
kernel void take(global int* y, Wide wide, float3 f) {{ y[get_global_id(0)] = wide.c + f.y; }}
''')
"""


class PrivacyTest(ProgramTest):
    def capture_without_secret(self, cases):
        done = self.capture()
        self.assertIn(f"{cases} cases, {cases} with a local size to search", done.stderr)
        for path in self.folder.glob("out/data/*"):
            for start in range(0, len(SECRET), 4):
                self.assertNotIn(SECRET[start : start + 4], path.read_bytes())
        self.tune_capture()
        return done

    def test_new_memory_holds_nothing_that_was_there_before(self):
        # The allocator fills what it hands out with the complement of this byte.
        self.env["MALLOC_PERTURB_"] = str(0xFF ^ ord("!"))
        self.program(
            KERNELS,
            """
            launch(kernel(program, "fill"), [blank_buffer(4096, WRITE_ONLY)], (16,))
            partly = blank_buffer(4096, READ_WRITE)
            span = c_size_t(0), c_size_t(64), floats(16)
            call("EnqueueWriteBuffer", queue, partly, 1, *span, 0, None, None)
            launch(kernel(program, "bump"), [partly], (16,))
            part = sub_buffer(blank_buffer(4096, READ_WRITE), 1024, 1024)
            launch(kernel(program, "bump"), [part], (32,))
            extents = map(c_size_t, (16, 16, 0))
            format = (c_uint * 2)(0x10B5, 0x10D2)
            pixels = create("Image2D", context, c_uint64(READ_WRITE), format, *extents, None)
            launch(kernel(program, "paint"), [pixels], (16,))
            for memory in partly, part, pixels:
                flags = c_uint64()
                call("GetMemObjectInfo", memory, 0x1101, c_size_t(8), byref(flags), None)
                print(flags.value)
            """,
        )
        self.assertEqual(self.capture_without_secret(4).stdout, self.plain_output())
        for path in self.folder.glob("out/data/*"):
            self.assertNotIn(b"!!!!", path.read_bytes())

    def test_an_output_made_from_the_hosts_memory_keeps_only_what_was_written(self):
        self.program(
            KERNELS,
            """
            used = ctypes.create_string_buffer(SECRET * 256)
            shared = create("Buffer", context, c_uint64(USE_HOST_PTR), c_size_t(4096), used)
            launch(kernel(program, "fill"), [shared], (100,))
            # Some of the bytes that these write are the same as those before.
            launch(kernel(program, "fill"), [buffer(SECRET * 256, WRITE_ONLY)], (1024,))
            launch(kernel(program, "even"), [buffer(SECRET * 256)], (256,))
            launch(kernel(program, "paint"), [image(SECRET * 64, 128, 2)], (128,))
            show(shared, 4096)
            """,
        )
        self.assertEqual(self.capture_without_secret(4).stdout, self.plain_output())
        expected = self.folder / "out" / self.cases()[0]["args"][0]["expected"]
        self.assertEqual(expected.read_bytes(), struct.pack("100i", *range(100)).ljust(4096, b"\0"))

    def test_a_value_has_no_padding(self):
        self.program(
            KERNELS,
            """
            wide = (b"\\7" + SECRET * 8)[:128] + bytes(range(128))
            vector = struct.pack("3f", 1e999, 2, 3) + SECRET[:4]
            launch(kernel(program, "take"), [y, wide, vector], (16,))
            """,
        )
        self.capture()
        _, wide, vector = self.cases()[0]["args"]
        self.assertEqual(wide["fields"][0]["value"], [7, *[0] * 127, *range(128)])
        self.assertEqual(bytes(vector["fields"][0]["value"]), struct.pack("4f", 1e999, 2, 3, 0))

    def test_a_killed_capture_leaves_no_data(self):
        self.program(SCALE, "import time; time.sleep(60)")
        process = self.start("capture", "--out", "out", "--", sys.executable, "program.py")
        process.stdout.readline()
        self.assertTrue(list(self.folder.glob("out/.incoming-*/data/*")))
        self.assertIn("another capture", self.capture(code=2).stderr)
        process.kill()
        self.wait_until(lambda: not list((self.folder / "out").iterdir()))

    def test_what_a_power_cut_left_goes_with_the_next_capture(self):
        self.write("out/.incoming-AbC123/data/0123456789abcdef.bin", SECRET)
        self.write("out/.incoming-aBc456/0123456789abcdef.bin", SECRET)
        self.write("out/.incoming-letter/from-a-friend.txt", "mine")
        self.program(SCALE)
        self.capture()
        self.assertEqual([one.name for one in self.folder.glob("out/.in*")], [".incoming-letter"])


if __name__ == "__main__":
    unittest.main()
