"""Shared set-up of the pytest suites."""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
