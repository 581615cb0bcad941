"""Stops the Ollama that GreenRoute started, if GreenRoute ends without the chance to.

Run as `python -m greenroute.providers.keeper FOLDER`, with a pipe from GreenRoute as its input.
"""

import sys
import time


def main(folder: str) -> None:
    sys.stdin.buffer.read()
    # The pipe closes a moment before its process is gone.
    time.sleep(0.5)
    # Imported late, so that the long wait takes little memory.
    import asyncio
    from pathlib import Path

    from greenroute.providers.process import SharedOllama

    asyncio.run(SharedOllama(Path(folder)).stop_if_unused())


if __name__ == "__main__":
    main(sys.argv[1])
