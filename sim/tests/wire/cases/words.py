"""Recorded cases about the four-letter words."""

import re

from probe import case


@case
def word_ruok_and_isro(probe):
    probe.note("ruok", probe.word("ruok"))
    probe.note("isro", probe.word("isro"))


@case
def word_srvr(probe):
    lines = probe.word("srvr").splitlines()
    probe.note("labels", [line.split(":")[0] for line in lines])
    probe.note("mode", [line for line in lines if line.startswith("Mode")])


@case
def word_mntr(probe):
    values = dict(line.split("\t", 1) for line in probe.word("mntr").splitlines())
    probe.note("state", values["zk_server_state"])
    for key in ("zk_znode_count", "zk_watch_count", "zk_ephemerals_count",
                "zk_num_alive_connections", "zk_outstanding_requests"):
        probe.note(key + " is a number", values[key].isdigit())


@case
def word_envi_names_a_version(probe):
    text = probe.word("envi")
    probe.note("heading", text.splitlines()[0])
    probe.note("version", bool(re.search(r"^zookeeper\.version=\d+\.\d+\.\d+", text, re.M)))


@case
def word_unknown(probe):
    probe.note("answer", probe.word("what"))
