"""python run_client.py MODEL < texts.json, from the folder of an export."""

import json
import sys

from docsort_client import Classifier

print(json.dumps(list(map(Classifier(sys.argv[1]).predict, json.load(sys.stdin)))))
assert "docsort" not in sys.modules
