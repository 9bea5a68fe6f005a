"""What training on a shared cluster needs; packed as ``fairseq.cluster``."""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import torch
from torch import distributed, multiprocessing

# EX_TEMPFAIL: training has saved, and the same command will go on.
INTERRUPTED = 75
_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGUSR1") if hasattr(signal, name)]
_FIRST_PORT, _PORTS = 20_000, 10_000

_received: list[int] = []
# For --patience. A checkpoint holds it, so that a resumed run stops where an unbroken one does.
early_stopping: dict[str, Any] = {}


def listen() -> None:
    for number in _SIGNALS:
        signal.signal(number, lambda number, _: _received.append(number))


def exit_if_asked(device: torch.device, save: Callable[[], None]) -> None:
    """All workers stop at the same update, whichever of them got the signal."""
    asked = len(_received)
    if distributed.is_initialized():
        distributed.all_reduce(total := torch.tensor(asked, device=device))
        asked = int(total)
    if asked:
        save()
        if distributed.is_initialized():
            distributed.barrier()  # A launcher ends all workers once the first has gone.
        logging.getLogger(__name__).info("stopped by a signal; the same command resumes")
        sys.exit(INTERRUPTED)


def spawn(fn: Callable, args: tuple, nprocs: int, join: bool) -> None:
    """Like torch's, but pass signals on to the workers, and their exit status back."""
    os.environ["LOCAL_WORLD_SIZE"] = str(nprocs)
    context = multiprocessing.spawn(fn, args, nprocs, join=False)

    def forward(number: int, _: object) -> None:
        for process in context.processes:
            if process.is_alive():
                os.kill(process.pid, number)

    for number in _SIGNALS:
        signal.signal(number, forward)
    try:
        while not context.join():
            pass
    except multiprocessing.ProcessExitedException as error:
        sys.exit(error.exit_code if error.exit_code > 0 else 128 - error.exit_code)


def join_slurm_tasks(args: Any) -> None:
    """Make the tasks of one ``srun`` the workers of one run, unless told how many there are."""
    environment = os.environ
    tasks = int(environment.get("SLURM_STEP_NUM_TASKS", 1))
    nodes = int(environment.get("SLURM_STEP_NUM_NODES", 1))
    is_told = any(word.startswith("--distributed-world-size") for word in sys.argv)
    is_alone = is_told and args.distributed_world_size == 1
    # With a port and one task for each node, fairseq starts a worker for each GPU itself.
    spawns = args.distributed_port > 0 and tasks == nodes and not args.cpu
    if tasks == 1 or "RANK" in environment or args.distributed_init_method or is_alone or spawns:
        return
    host = "127.0.0.1"
    if nodes > 1:
        command = ["scontrol", "show", "hostnames", environment["SLURM_STEP_NODELIST"]]
        host = subprocess.check_output(command, text=True).split()[0]
    step = int(environment["SLURM_JOB_ID"]) * 7 + int(environment["SLURM_STEP_ID"])
    port = args.distributed_port if args.distributed_port > 0 else _FIRST_PORT + step % _PORTS
    environment.setdefault("MASTER_ADDR", host)
    environment.setdefault("MASTER_PORT", str(port))
    environment.update(WORLD_SIZE=str(tasks), RANK=environment["SLURM_PROCID"])
    environment["LOCAL_WORLD_SIZE"] = str(-(-tasks // nodes))
    # A task sees all the GPUs of its node, or only its own.
    args.device_id = int(environment["SLURM_LOCALID"]) % max(torch.cuda.device_count(), 1)


def write_whole(path: str, write: Callable[[IO[bytes]], object]) -> None:
    """Whatever fails, *path* is either as it was, or whole and on the disk."""
    partial = Path(f"{path}.tmp")
    try:
        with partial.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except (OSError, RuntimeError) as error:
        # torch hides the system's error behind one of its own.
        causes = error, error.__context__
        cause = next((x.strerror for x in causes if isinstance(x, OSError)), error)
        raise OSError(f"{path} could not be saved, and is as it was: {cause}") from None
    finally:
        partial.unlink(missing_ok=True)


def impossible_setting(args: Any) -> str | None:
    """Return why the options cannot work on this machine, if they cannot."""
    if args.cpu:
        option = next((name for name in ("fp16", "amp") if getattr(args, name, False)), None)
        return option and f"--{option} needs a GPU"
    wants_bf16 = args.bf16 or getattr(args, "precision", None) == "bf16"
    if wants_bf16 and not torch.cuda.is_bf16_supported(False):
        return "this GPU has no bf16; use --fp16"
    gpus, workers = torch.cuda.device_count(), getattr(args, "distributed_world_size", 1)
    is_launched = {"RANK", "SLURM_STEP_ID"} & os.environ.keys()
    if workers > gpus and not is_launched and not args.distributed_init_method:
        return f"--distributed-world-size {workers} needs as many GPUs, and there are {gpus}"
    if "RANK" in os.environ and int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > gpus:
        return f"there are more workers on this node than its {gpus} GPUs"
    return None
