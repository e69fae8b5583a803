"""`hil study`: rerun the paper's experiments, and write them up as one page."""

import argparse
from pathlib import Path

from hil.cli.arguments import add_data_argument, add_jobs_argument, check_output, require_training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("reports/study.html"),
        metavar="FILE",
        help="the page; default: %(default)s",
    )
    add_data_argument(parser)
    parser.add_argument(
        "--quick",
        action="store_true",
        help="a few epochs and seeds, on generated motion if there is no data: a check for CI",
    )
    add_jobs_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    require_training()

    from hil.bench.models.study.design import Design
    from hil.bench.models.study.page import SECTIONS, study_html
    from hil.bench.models.study.study import Study
    from hil.bench.models.workers import spread
    from hil.data import load_dataset
    from hil.files import write_whole

    check_output(arguments.out, arguments.data)
    data = load_dataset(arguments.data, required=not arguments.quick)
    study = Study(data, Design.for_a_quick_look() if arguments.quick else Design())
    wanted = list(dict.fromkeys(study.design.trainings()))
    jobs = study.trainings.missing(wanted)
    print(f"{data.name}: {len(wanted) - len(jobs)} of {len(wanted)} trainings are in the cache")
    study.trainings.run(jobs, arguments.jobs)
    sections = spread("Experiments", lambda section: section(study), SECTIONS, processes=1)
    write_whole(arguments.out, study_html(study, sections))
    print(f"Wrote {arguments.out}")
