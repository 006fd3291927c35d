from markovscope.measures.pcmci.settings import NONLINEAR_TESTS

USERS_MEASURES = {function.rpartition(":")[2]: function for function in STUDY.measures}
MATRICES = [f"{{run}}/pcmci-{{stage}}-{number}.npz" for number in range(STUDY.rollouts.count)]
# A nonlinear test takes minutes, so each rollout gets a job. A linear one takes far less time
# than a job needs to start, so one job writes all of a policy's matrices.
JOB_PER_ROLLOUT = STUDY.mvs.test in NONLINEAR_TESTS


wildcard_constraints:
    rollout=r"\d+",
    measure=r"\w+",


rule run_pcmci:
    """Store PCMCI's value and p-value matrices for each rollout."""
    input:
        "{run}/rollouts-{stage}.npz",
    output:
        "{run}/pcmci-{stage}-{rollout}.npz" if JOB_PER_ROLLOUT else MATRICES,
    log:
        "{run}/logs/run_pcmci-{stage}" + ("-{rollout}.log" if JOB_PER_ROLLOUT else ".log"),
    params:
        settings={name: value for name, value in vars(STUDY.mvs).items() if name != "alpha"},
        code=fingerprint("markovscope.study.jobs.run_pcmci"),
    threads: 1
    resources:
        mem_mb=doubling(1000),
        runtime=doubling(480 if JOB_PER_ROLLOUT else 10),
    conda:
        "../envs/measure.yaml"
    script:
        "../workflow/scripts/run_pcmci.py"


rule score_mvs:
    """Fuse the rollouts' matrices by Fisher's method into the Markov Violation Score."""
    input:
        MATRICES,
    output:
        "{run}/mvs-{stage}.json",
    log:
        "{run}/logs/score_mvs-{stage}.log",
    params:
        settings=vars(STUDY.mvs),
        code=fingerprint("markovscope.study.jobs.score_mvs"),
    threads: 1
    resources:
        mem_mb=doubling(500),
        runtime=doubling(10),
    conda:
        "../envs/measure.yaml"
    script:
        "../workflow/scripts/score_mvs.py"


rule measure_gain:
    """Measure what history adds to predicting the next step, and give a verdict."""
    input:
        "{run}/rollouts-{stage}.npz",
    output:
        "{run}/gain-{stage}.json",
    log:
        "{run}/logs/measure_gain-{stage}.log",
    params:
        settings=vars(STUDY.history_gain) if STUDY.has_gain else None,
        code=fingerprint("markovscope.study.jobs.measure_gain"),
    threads: 1
    resources:
        mem_mb=doubling(1000),
        runtime=doubling(10),
    conda:
        "../envs/measure.yaml"
    script:
        "../workflow/scripts/measure_gain.py"


rule apply_measure:
    """Apply one of the user's own measures."""
    input:
        "{run}/rollouts-{stage}.npz",
    output:
        "{run}/measure-{measure}-{stage}.json",
    log:
        "{run}/logs/apply_measure-{measure}-{stage}.log",
    params:
        function=lambda wildcards: USERS_MEASURES[wildcards.measure],
        function_code=lambda wildcards: PLAN.measure_code[USERS_MEASURES[wildcards.measure]],
        code=fingerprint("markovscope.study.jobs.apply_measure"),
    threads: 1
    resources:
        mem_mb=doubling(1000),
        runtime=doubling(30),
    conda:
        "../envs/measure.yaml"
    script:
        "../workflow/scripts/apply_measure.py"
