import platform

import psutil
import pytest

from alignkit.compute.allocator import keeping_freed_memory

BLOCK = 2**27


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left alone")
def test_freed_memory_is_kept_within_the_block_and_no_longer():
    def held_after_use():
        assert len(b"x" * BLOCK) == BLOCK
        return psutil.Process().memory_info().rss

    with keeping_freed_memory():
        within = held_after_use()
    assert within - held_after_use() > BLOCK / 2
