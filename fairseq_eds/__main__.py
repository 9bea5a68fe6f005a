import sys

from fairseq_eds.cli import main

if __name__ == "__main__":
    sys.exit(main())
