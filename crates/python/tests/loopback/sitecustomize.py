"""Each of Ray's Python processes loads this. It logs and refuses any host but this one."""

import os
import socket
import sys

OURS = {None, "", "localhost", "127.0.0.1", "::1", "::", "0.0.0.0", socket.gethostname()}


def log(line):
    with open(os.environ["LOOPBACK_LOG"], "a") as file:
        print(line, file=file)


def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in OURS:
        log(f"refused {host}")
        raise ConnectionRefusedError(f"{host} is not this machine")


log("watching " + " ".join(os.path.basename(word) for word in sys.orig_argv[1:3]))
sys.addaudithook(watch)
