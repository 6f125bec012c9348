"""Print where a WAV file holds speech, with silero-vad. It needs no NumPy, so it suits PyPy.

pip install --no-deps --target vad silero-vad
pypy3 voice_activity.py vad/silero_vad/data/silero_vad.onnx recording.wav
"""

import sys
import wave
from array import array

import nnffi

RATE, CHUNK, CONTEXT = 16000, 512, 64
STARTS_ABOVE, ENDS_BELOW, PAUSE_SECONDS = 0.5, 0.35, 0.3


def probabilities(model, recording):
    """The chance of speech in each 32 ms of the recording."""
    window = array("f", [0]) * (CONTEXT + CHUNK)
    state = nnffi.Tensor(array("f", [0]) * 256, shape=(2, 1, 128))
    with nnffi.load(model, threads=1) as session, wave.open(recording) as audio:
        if (audio.getframerate(), audio.getnchannels(), audio.getsampwidth()) != (RATE, 1, 2):
            sys.exit(f"{recording} must be 16 kHz, mono, 16-bit")
        inputs = {"input": nnffi.Tensor(window, shape=(1, len(window))), "state": state, "sr": RATE}
        # The model's new state goes straight back to where it reads the old one.
        step = session.bind(inputs, outputs={"stateN": state})
        while len(samples := array("h", audio.readframes(CHUNK))) == CHUNK:
            window[:CONTEXT] = window[-CONTEXT:]
            window[CONTEXT:] = array("f", [sample / 32768 for sample in samples])
            yield step()[0].item()


def stretches(chances):
    start = end = None
    for index, chance in enumerate(chances):
        now = index * CHUNK / RATE
        if chance > (STARTS_ABOVE if start is None else ENDS_BELOW):
            start, end = now if start is None else start, now + CHUNK / RATE
        elif start is not None and now - end > PAUSE_SECONDS:
            yield start, end
            start = None
    if start is not None:
        yield start, end


if __name__ == "__main__":
    for start, end in stretches(probabilities(*sys.argv[1:])):
        print(f"speech from {start:.2f} to {end:.2f} s")
