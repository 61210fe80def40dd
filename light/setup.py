"""`pip install ./light`: the same package, without the libraries that only training needs.

An extra can only add libraries, so this is a second way to build. It reads every name and version
from the project's pyproject.toml.
"""

import re
import tomllib
from pathlib import Path

from setuptools import setup

LEFT_OUT = {
    *("tensorflow", "keras", "scikit-learn", "smart-open", "liblinear-official", "scipy"),
    *("safetensors", "pooch", "requests"),
}

settings = tomllib.loads(Path("../pyproject.toml").read_text(encoding="utf-8"))
project, layout = settings["project"], settings["tool"]["setuptools"]

setup(
    name=project["name"],
    version=f"{project['version']}+light",
    description=project["description"],
    license_expression=project["license"],
    python_requires=project["requires-python"],
    install_requires=[
        line
        for line in project["dependencies"] + project["optional-dependencies"]["serve"]
        if re.split(r"[^\w-]", line)[0] not in LEFT_OUT
    ],
    entry_points={"console_scripts": [f"{k} = {v}" for k, v in project["scripts"].items()]},
    package_dir={package: f"../{folder}" for package, folder in layout["package-dir"].items()},
    package_data=layout["package-data"],
)
