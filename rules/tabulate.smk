from markovscope.study.provenance import package_versions


rule tabulate:
    """Gather the runs into tables, with means and intervals over seeds, and judge the claims."""
    input:
        runs=all_run_files,
        claims=WHAT_IF_CLAIMS,
        # Snakemake compares no params once a new environment adds outputs that it has never seen.
        config="config.yaml",
    output:
        TABLES,
        ENV_TABLES,
    log:
        "logs/tabulate.log",
    params:
        rows=PLAN.rows(),
        measures=STUDY.measures,
        gain=STUDY.has_gain,
        code=fingerprint("markovscope.study.tables.writing"),
    threads: 1
    resources:
        mem_mb=doubling(1000 + len(PLAN.runs) // 5),
        runtime=doubling(30),
    conda:
        "../envs/report.yaml"
    script:
        "../workflow/scripts/tabulate_runs.py"


rule record_provenance:
    """Save the resolved config and the package versions beside the results."""
    localrule: True
    output:
        config="config.yaml",
        versions="versions.json",
    log:
        "logs/record_provenance.log",
    params:
        config=lambda wildcards: STUDY.to_yaml(Path.cwd()),
        versions=package_versions(),
    threads: 1
    resources:
        mem_mb=doubling(200),
        runtime=doubling(5),
    conda:
        "../envs/report.yaml"
    script:
        "../workflow/scripts/record_provenance.py"
