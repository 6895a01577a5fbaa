from ripeness.training.options import Options


class ToyOptions(Options):
    pause: float = 0.0  # seconds a step
    trouble: str = ""  # what goes wrong at step 6 while the data folder holds a file named "trouble"


PRESETS = {"default": ToyOptions(batch_size=4, warmup_steps=2)}
