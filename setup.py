import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "hf_fewshot_ner" / "__init__.py").read_text("utf-8"))[0]
ONNX = ["onnx>=1.24,<2", "onnxruntime>=1.32,<2", "onnxscript>=0.7,<1"]
WEB = ["fastapi>=0.115,<1", "uvicorn>=0.30,<1"]
TESTS = ["hypothesis", "playwright", "pytest", "pytest-xdist", "pytorch-crf"]
CHECKS = ["import-linter", "mypy", "ruff", "types-PyYAML", "types-tabulate"]
DOCS = ["mkdocs>=1.6,<2", "mkdocstrings-python>=2,<3"]
PLOTS = ["matplotlib>=3.8,<4"]
SPACY = ["spacy>=3.8,<4"]

setup(
    name="hf_fewshot_ner",
    version=VERSION,
    description="Named entity recognition from a few labels, on the Hugging Face stack",
    long_description=(ROOT / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=[*find_packages(include=["hf_fewshot_ner*"]), "hf_fewshot_ner.configs"],
    package_dir={"hf_fewshot_ner.configs": "recipes/configs"},
    package_data={
        "hf_fewshot_ner": ["py.typed", "starters/*/*", "web/templates/*", "web/static/*", "data/sample.txt"],
        "hf_fewshot_ner.configs": ["*.yaml", "*/*.yaml"],
    },
    entry_points={
        "console_scripts": ["hf-fewshot-ner = hf_fewshot_ner.cli.main:main"],
        "spacy_factories": ["hf_fewshot_ner = hf_fewshot_ner.backends.spacy_component:make_component"],
    },
    install_requires=[
        "accelerate>=1.16,<2",
        "chardet>=7.8,<8",
        "conllu>=6,<7",
        "datasets>=5.2,<6",
        "diskcache>=5.6,<6",
        "evaluate>=0.4.6,<0.5",
        "filelock>=3.15",
        "huggingface_hub>=2.8,<3",
        "jinja2>=3.1,<4",
        "numpy>=2",
        "openpyxl>=3.1,<4",
        "pyarrow>=21",
        "pyyaml>=6",
        "regex>=2025.10",
        "rich>=14",
        "safetensors>=0.8",
        "scipy>=1.13",
        "seqeval>=1.2.2,<2",
        "tabulate>=0.9",
        "tokenizers>=0.23",
        "torch>=2.13,<3",
        "tqdm>=4.66",
        "transformers>=5.27,<6",
    ],
    extras_require={
        "onnx": ONNX,
        "plots": PLOTS,
        "spacy": SPACY,
        "web": WEB,
        "dev": [*ONNX, *PLOTS, *SPACY, *WEB, *TESTS, *CHECKS, *DOCS],
    },
)
