"""`init` on GitLab CI, Woodpecker, CircleCI and the systems of which only scripts are read."""

import pytest

from tests.discovery.projects import FAILS, found, offered

SCRIPTS = dict.fromkeys(("check_a.py", "check_b.py", "web/check_c.py"), f"{FAILS}LEVEL, TOKEN")


def of_ci(document):
    return {gate["id"]: gate for gate in document["gates"] if gate["job"]}


def test_gitlab_follows_includes_extends_and_references(repo):
    files = {
        ".gitlab-ci.yml": """
            include:
              - local: /ci/*.yml
              - template: Security/SAST.gitlab-ci.yml
              - ci/gone.yml
            variables: {LEVEL: {value: low}}
            .shared: {script: [python3 check_b.py $CI_PROJECT_DIR/docs]}
            lint:
              extends: [.base, .elsewhere]
              script:
                - python3 check_a.py
                - !reference [.shared, script]
            soft: {allow_failure: true, script: [cd web, python3 check_c.py]}
            secret: {script: [python3 check_b.py $DEPLOY_KEY]}
            ship: {environment: production, script: [python3 check_b.py live]}
            """,
        "ci/base.yml": ".base:\n  variables: {LEVEL: strict}\n  before_script: [pip install -r a.txt]\n",
    }
    document = found(repo, SCRIPTS | files)
    assert {
        name: (gate["run"], gate["env"], gate["dir"], gate["ticked"])
        for name, gate in of_ci(document).items()
    } == {
        "check_a": ("python3 check_a.py", {"LEVEL": "strict"}, None, True),
        "check_b": ("python3 check_b.py ./docs", {"LEVEL": "strict"}, None, True),
        "check_c": ("python3 check_c.py", {"LEVEL": "low"}, "web", False),
    }
    assert {check["why"] for check in document["ci_only"]} == {
        "it needs $DEPLOY_KEY, which only CI knows",
        "its job deploys",
    }
    assert [note.partition(" is not here")[0] for note in document["notes"]] == [
        ".gitlab-ci.yml:3: the include Security/SAST.gitlab-ci.yml",
        ".gitlab-ci.yml:4: the include ci/gone.yml",
        ".gitlab-ci.yml:8: .elsewhere",
    ]


def test_gitlab_child_pipelines_and_what_a_job_inherits(repo):
    files = {
        ".gitlab-ci.yml": "a: {trigger: {include: child.yml}}\nb: {trigger: {include: gone.yml}}\n",
        "child.yml": (
            "variables: {LEVEL: low}\nlint: {inherit: {variables: false}, script: [python3 check_a.py]}\n"
        ),
    }
    document = found(repo, SCRIPTS | files)
    assert of_ci(document)["check_a"]["env"] == {}
    assert document["notes"][0].startswith(".gitlab-ci.yml:2: the include gone.yml is not here")


def test_gitlab_circles_end(repo):
    text = (
        "include: .gitlab-ci.yml\n"
        "a: {extends: b, script: [python3 check_a.py, !reference [a, script]]}\nb: {extends: a}\n"
    )
    assert list(of_ci(found(repo, SCRIPTS | {".gitlab-ci.yml": text}))) == ["check_a"]


def test_woodpecker(repo):
    text = """
        steps:
          - {name: lint, image: python, environment: {LEVEL: strict}, commands: [python3 check_a.py]}
          - {name: soft, failure: ignore, directory: web, commands: [python3 check_c.py]}
          - {name: keyed, environment: {TOKEN: {from_secret: token}}, commands: [python3 check_b.py]}
          - {name: docker, image: hadolint/hadolint, commands: [no-such-lint]}
        """
    document = found(repo, SCRIPTS | {".woodpecker/checks.yaml": text})
    assert {name: gate["why_unticked"] for name, gate in of_ci(document).items()} == {
        "check_a": None,
        "check_c": "CI goes on when it fails (failure: ignore)",
        "no-such-lint": "no-such-lint is not installed; CI runs in the image hadolint/hadolint",
    }
    assert [check["why"] for check in document["ci_only"]] == ["it needs the secret TOKEN"]


ONE_CHECK = {
    ".circleci/config.yml": """
        commands:
          check:
            parameters: {where: {default: src}}
            steps: [{run: python3 check_a.py << parameters.where >>}]
        jobs:
          lint: {steps: [checkout, {check: {where: docs}}]}
        """,
    ".travis.yml": "install: [pip install a]\nscript: [python3 check_a.py docs]\n",
    "azure-pipelines.yml": (
        "steps:\n- script: python3 check_a.py docs\n- bash: python3 check_a.py $(Build.Id)\n"
    ),
    "bitbucket-pipelines.yml": "pipelines: {default: [{step: {script: [python3 check_a.py docs]}}]}\n",
}


@pytest.mark.parametrize("path", ONE_CHECK)
def test_other_systems(repo, path):
    assert offered(repo, {"check_a.py": FAILS, path: ONE_CHECK[path]}) == {
        "check_a": "python3 check_a.py docs"
    }


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            ".drone.yml",
            "---\nsteps: [{commands: [python3 check_a.py]}]\n---\n"
            "steps: [{commands: [python3 check_b.py]}]\n",
        ),
        (
            ".circleci/config.yml",
            "jobs: {a: {steps: [{run: python3 check_a.py}, {when: {condition: x, steps: [{run: "
            "python3 check_b.py}]}}]}}",
        ),
    ],
)
def test_a_second_pipeline_and_a_conditional_step_are_read(repo, path, text):
    gates = found(repo, {path: text, "check_a.py": FAILS, "check_b.py": FAILS})["gates"]
    assert [gate["origin"].partition(":")[0] for gate in gates] == [path, path]
