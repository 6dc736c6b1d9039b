"""The words of `sombench evaluate`, so that a task puts the same prompt."""

WORDS = {
    "zh": {
        "story": "【故事】",
        "question": "【问题】",
        "options": "【选项】",
        "single": "这是单选题，只有一个选项正确。",
        "multi": "这是多选题，有一个或多个选项正确，请选出全部正确的选项，字母之间用逗号隔开。",
        "judgment": "这是判断题，只有一个选项正确。",
        "direct": "不要解释，直接把所选的字母写在 \\boxed{} 中。",
    },
    "en": {
        "story": "[Story]",
        "question": "[Question]",
        "options": "[Options]",
        "single": "Exactly one option is right.",
        "multi": "One or more options are right. Choose all of them, and separate their letters with commas.",
        "judgment": "Exactly one option is right.",
        "direct": "Don't explain. Put your choice, by letter, in \\boxed{}.",
    },
}
