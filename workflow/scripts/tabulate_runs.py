from pathlib import Path

from markovscope.study.jobs.supervision import supervise
from markovscope.study.tables.writing import write_tables

supervise(snakemake)
write_tables(
    snakemake.params.rows,
    Path(snakemake.output[0]).parent,
    snakemake.input.claims,
    functions=snakemake.params.measures,
    gain=snakemake.params.gain,
)
