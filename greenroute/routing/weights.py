"""The rule scorer's hand-picked numbers: a base for each task, and a weight for each feature."""

from greenroute.routing.types import Task

BASES = {
    Task.CHAT: 0.15,
    Task.SUMMARY: 0.22,
    Task.REWRITE: 0.24,
    Task.SHORT_MESSAGE: 0.24,
    Task.EXTRACTION: 0.25,
    Task.QA: 0.26,
    Task.SHORT_CODE: 0.28,
    Task.BRAINSTORM: 0.29,
    Task.CLASSIFICATION: 0.30,
    Task.CREATIVE: 0.31,
    Task.MATH: 0.33,
    Task.TRANSLATION: 0.34,
    Task.CODE: 0.55,
    Task.UNKNOWN: 0.60,
    Task.ANALYSIS: 0.62,
    Task.LONG_FORM: 0.65,
    Task.IMAGE: 1.0,
}

WEIGHTS = {
    # What is asked of the answer
    "long_answer": 0.08,
    "detailed": 0.10,
    "step_by_step": 0.06,
    "strict_form": 0.08,
    "brief": -0.03,
    # How much there is to take in
    "long_input": 0.02,
    "long_instruction": 0.03,
    "several_questions": 0.04,
    "set_subject": 0.02,
    "many_items": 0.04,
    "text_to_translate": 0.08,
    # How much has to be remembered
    "rarest_word": 0.06,
    "rare_words": 0.025,
    "names": 0.03,
    "exact_figure": 0.05,
    "recent_events": 0.12,
    "real_works": 0.08,
    "specialist": 0.08,
    "general_advice": -0.04,
    # Maths and code
    "proof": 0.40,
    "higher_maths": 0.15,
    "many_numbers": 0.06,
    "awkward_numbers": 0.06,
    "hard_code": 0.16,
    "unreadable": 0.10,
}
