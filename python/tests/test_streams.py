"""Streams, events, pinned memory, the pool and threads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lumat as lm


def test_frames_go_up_and_down_on_several_streams(device):
    pipeline, slots = lm.Pipeline("gray | invert"), []
    for value in range(4):
        stream = lm.Stream(device)
        frame, result = (
            lm.pinned((640, 480), channels=3, device=device),
            lm.pinned((640, 480), device=device),
        )
        assert frame.is_pinned == (device == "cuda")
        frame.numpy()[:] = value
        with stream:
            assert lm.Stream.current(device) == stream
            start = stream.record()
            result.copy_from(pipeline(frame.to(device)))
            slots.append((result, start, stream.record()))
    for value, (result, start, end) in enumerate(slots):
        assert (result.numpy() == 255 - value).all()
        assert end.since(start) > 0 and end.is_done()


def test_a_block_ends_with_its_exception_and_belongs_to_its_thread(gpu):
    stream, default = lm.Stream(gpu), lm.Stream.current(gpu)
    with pytest.raises(ZeroDivisionError), stream, ThreadPoolExecutor(1) as other:
        assert other.submit(lm.Stream.current, gpu).result() == default
        raise ZeroDivisionError
    assert lm.Stream.current(gpu) == default != stream


def test_mapped_images_are_used_by_both_sides(device):
    image = lm.mapped((64, 64), device=device)
    image.numpy()[:] = 5
    lm.invert(image, out=image)
    assert image.numpy().ctypes.data == image.ptr and (image.numpy() == 250).all()


def test_a_steady_loop_takes_nothing_from_the_driver(gpu):
    pool, image = lm.Pool(gpu), lm.zeros((1920, 1080), channels=3, device=gpu)

    def loop():
        for _ in range(200):
            lm.threshold(lm.gray(image), value=9)
        lm.synchronize(gpu)
        return pool.statistics()

    assert loop() == loop()


def test_threads_share_a_pipeline_and_an_image(device):
    image, pipeline = lm.full((320, 240), 10, device=device), lm.Pipeline("invert")

    def work(value):
        with lm.Stream(device):
            return {int(pipeline(image + value).numpy().max()) for _ in range(30)}

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(8))) == [{245 - value} for value in range(8)]


def test_other_threads_run_during_an_operation():
    image, turn, progress = np.zeros((1000, 1000), np.uint8), threading.Event(), []
    other = threading.Thread(target=lambda: (turn.wait(), progress.append(True)))
    other.start()
    # The interpreter now hands the GIL over only where a thread gives it up.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        turn.set()
        has_run = any(lm.resize(image, factor=2) is not None and progress for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert has_run
