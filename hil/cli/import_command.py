"""`hil import`: turn a model from PyTorch, ONNX or EdgeML into a model file."""

import argparse
from pathlib import Path

from hil.cli.arguments import add_data_argument, check_output
from hil.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, help="a state dict, an .onnx file, or an EdgeML folder"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model file")
    parser.add_argument(
        "--normalisation",
        type=Path,
        metavar="FILE",
        help="JSON with the mean and std of each channel, as used in training",
    )
    parser.add_argument(
        "--nonlinearities",
        metavar="GATE,UPDATE",
        help="confirm that an EdgeML cell was trained with sigmoid,tanh",
    )
    add_data_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from hil.compiler.plan import make_plan, run_plan
    from hil.data import load_dataset
    from hil.model.file import model_text, save_model
    from hil.model.float_reference import float_classes
    from hil.model.importers import import_model
    from hil.model.scores import confusion, macro_f1, untested_remark

    check_output(arguments.out, arguments.data)
    inputs = (arguments.source, arguments.normalisation)
    if arguments.out.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"--out {arguments.out} would overwrite one of the inputs")
    data = load_dataset(arguments.data, required=True)
    model = import_model(arguments.source, arguments.normalisation, data, arguments.nonlinearities)
    model_text(model)  # refuses what is past the file's limits before it is planned
    plan = make_plan(model)
    cell = {"fastgrnn": "FastGRNN"}.get(model.cell, model.cell.upper())
    print(f"{cell} with {model.hidden} units and {model.parameters:,} non-zero parameters")
    print(f"Channels: {', '.join(f'{it.name} ({it.unit})' for it in data.signal.channels)}")
    print(f"Classes: {', '.join(data.classes)}", f"Data: {data.name}", *data.notes, sep="\n")
    if model.origin.get("nonlinearities") == "assumed":
        print(
            "Non-linearities: EdgeML's defaults, sigmoid and tanh, are assumed. A state dict does "
            "not record them, and none of EdgeML's others fits this data clearly better."
        )
    if (changed := model.origin.get("changed_by_pooling")) is not None:
        print(
            "EdgeML normalises each sample separately; one scale per channel changes the "
            f"class of {changed} of {len(data.test):,} test windows"
        )
    for name, part in (("validation", data.validation), ("test", data.test)):
        exact = float_classes(model, part.samples)
        rounded = run_plan(plan, part.samples).outputs.argmax(axis=-1)
        before, after = (macro_f1(part.labels, own, len(data.classes)) for own in (exact, rounded))
        print(
            f"{name}: {(exact == rounded).sum():,} of {len(part):,} windows agree with FP32 after "
            f"quantisation; macro F1 {before:.4f} in FP32, {after:.4f} in integers"
        )
        matrix = confusion(part.labels, rounded, len(data.classes))
        if remark := untested_remark(matrix, data.classes):
            print(f"  Note: {remark}")
    save_model(model, arguments.out)
    print(f"Wrote {arguments.out}")
