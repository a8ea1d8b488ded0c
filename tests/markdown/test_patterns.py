import gc
import pkgutil
from importlib import import_module

import vaultkeeper
from vaultkeeper.markdown.patterns import regex


def test_every_lazy_pattern_compiles():
    for module in pkgutil.walk_packages(vaultkeeper.__path__, "vaultkeeper."):
        if "import regex" in module.module_finder.find_spec(module.name).loader.get_source(module.name):
            import_module(module.name)
    lazy = type(regex(""))
    patterns = [each for each in gc.get_objects() if type(each) is lazy]
    assert len(patterns) > 100
    assert all(each.groups >= 0 for each in patterns)
