"""python run_client.py MODEL < texts.json, from the folder of an export."""

import json
import sys

import onnxruntime
from docsort_client import Classifier

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
print(json.dumps(list(map(Classifier(sys.argv[1], options).predict, json.load(sys.stdin)))))
assert "docsort" not in sys.modules
