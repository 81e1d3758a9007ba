"""Which changes to the facts count as breaks."""

import unittest

import rules

from support import main

METHOD = {"method Get", "method Get requires index: string", "method Get accepts lossy: bool"}
STRUCT = {"struct s has size at 0: size_t", "struct s has follow at 8: bool"}
SIZE = {"struct s has at least 16 bytes"}
GROWN = {"struct s has at least 24 bytes"}
LIBRARY = {"lib.so.0 has the version V0", "lib.so.0 exports old@V0"}


class Rules(unittest.TestCase):
    def assert_breaks(self, recorded, found, saying):
        self.assertIn(saying, "\n".join(rules.breaks(recorded, found)))

    def assert_harmless(self, recorded, found):
        self.assertEqual(rules.breaks(recorded, found), [])

    def test_no_fact_may_go(self):
        everything = METHOD | STRUCT | SIZE | LIBRARY
        for fact in everything:
            self.assert_breaks(everything, everything - {fact}, f"gone: {fact}")

    def test_only_a_new_method_may_require_something_new(self):
        self.assert_breaks(METHOD, METHOD | {"method Get requires shard: int"}, "do not give it")
        self.assert_breaks({"method List"}, {"method List", "method List requires a: int"}, "new:")
        self.assert_harmless(METHOD, METHOD | {"method Get accepts shard: int"})
        self.assert_harmless(METHOD, METHOD | {"method GetAll requires index: string"})

    def test_a_required_parameter_may_take_another_type(self):
        self.assert_harmless(METHOD, METHOD | {"method Get requires index: int"})

    def test_a_requirement_may_be_lifted_but_not_restored(self):
        lifted = {fact.replace("requires", "accepts") for fact in METHOD}
        self.assert_harmless(METHOD, lifted)
        self.assert_breaks(METHOD | lifted, METHOD, "gone: method Get accepts index")

    def test_a_struct_grows_only_past_its_recorded_size(self):
        in_padding = STRUCT | SIZE | {"struct s has eager at 9: bool"}
        self.assert_breaks(STRUCT | SIZE, in_padding, "garbage")
        grown = STRUCT | GROWN | {"struct s has eager at 16: bool"}
        self.assert_harmless(STRUCT | SIZE, grown)
        self.assert_breaks(SIZE | grown, grown | {"struct s has lazy at 17: bool"}, "garbage")

    def test_a_new_symbol_needs_a_new_node(self):
        self.assert_breaks(LIBRARY, LIBRARY | {"lib.so.0 exports new@V0"}, "version node")
        added = {"lib.so.0 has the version V1", "lib.so.0 exports new@V1"}
        self.assert_harmless(LIBRARY, LIBRARY | added)


if __name__ == "__main__":
    main()
