"""The rule scorer's hand-picked numbers: a base for each task, and a weight for each feature."""

from greenroute.routing.types import Task

BASES = {
    Task.CHAT: 0.20,
    Task.SUMMARY: 0.27,
    Task.REWRITE: 0.29,
    Task.SHORT_MESSAGE: 0.29,
    Task.EXTRACTION: 0.30,
    Task.QA: 0.31,
    Task.SHORT_CODE: 0.27,
    Task.BRAINSTORM: 0.34,
    Task.CLASSIFICATION: 0.35,
    Task.CREATIVE: 0.36,
    Task.MATH: 0.36,
    Task.TRANSLATION: 0.30,
    Task.CODE: 0.65,
    Task.UNKNOWN: 0.60,
    Task.ANALYSIS: 0.68,
    Task.LONG_FORM: 0.72,
    Task.IMAGE: 1.0,
}

WEIGHTS = {
    # What is asked of the answer
    "long_answer": 0.08,
    "detailed": 0.10,
    "step_by_step": 0.06,
    "strict_form": 0.10,
    "other_language": 0.20,
    "high_stakes": 0.40,
    "brief": -0.03,
    # How much there is to take in
    "long_input": 0.02,
    "long_instruction": 0.03,
    "several_questions": 0.04,
    "many_items": 0.02,
    "text_to_translate": 0.16,
    # How much has to be remembered
    "average_rarity": 0.06,
    "rare_words": 0.04,
    "names": 0.03,
    "acronym": 0.04,
    "yes_or_no": 0.03,
    "cites_the_text": -0.04,
    "exact_figure": 0.05,
    "recent_events": 0.12,
    "real_works": 0.08,
    "full_list": 0.04,
    "ranking": 0.03,
    "specialist": 0.08,
    "school_fact": -0.07,
    "general_advice": -0.04,
    # Maths and code
    "proof": 0.40,
    "higher_maths": 0.15,
    "comparison": 0.05,
    "many_numbers": 0.05,
    "awkward_numbers": 0.06,
    "hard_code": 0.16,
    # The instruction isn't in English, so the task is `unknown`
    "unreadable": 0.10,
}
