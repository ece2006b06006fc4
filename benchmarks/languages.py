"""Checks the configured embedder on short facts in six languages, and tells the floor to set for it.

The sentences are model-labelled and few: they show whether a model knows a language, and rank no good models.
"""

import numpy as np

from benchmarks import datasets
from benchmarks.ablation import UNRELATED, Prepared, embedder
from benchmarks.harness import print_table

# A fact, and a question that it answers in other words.
PAIRS = {
    "English": """
        Is allergic to peanuts | Which foods must I avoid?
        Plays the cello | What is my musical instrument?
        Lives in Lisbon | Which city is my home?
        Works as a nurse | What is my job?
        Has two cats | Do I own pets?
        Cycles to the office | How do I commute?
        Has a daughter of six | How old is my child?
        Swims every morning | Which sport do I do?""",
    "German": """
        Ist allergisch gegen Erdnüsse | Welche Lebensmittel muss ich meiden?
        Spielt Cello | Was ist mein Musikinstrument?
        Wohnt in Lissabon | Welche Stadt ist mein Zuhause?
        Arbeitet als Krankenpfleger | Was ist mein Beruf?
        Hat zwei Katzen | Besitze ich Haustiere?
        Fährt mit dem Rad ins Büro | Wie pendle ich?
        Hat eine sechsjährige Tochter | Wie alt ist mein Kind?
        Schwimmt jeden Morgen | Welchen Sport treibe ich?""",
    "Spanish": """
        Es alérgica a los cacahuetes | ¿Qué alimentos debo evitar?
        Toca el violonchelo | ¿Cuál es mi instrumento musical?
        Vive en Lisboa | ¿Qué ciudad es mi hogar?
        Trabaja de enfermera | ¿Cuál es mi profesión?
        Tiene dos gatos | ¿Tengo mascotas?
        Va en bicicleta a la oficina | ¿Qué transporte uso?
        Tiene una niña de seis años | ¿Qué edad tiene mi hija?
        Nada todas las mañanas en la piscina | ¿Qué deporte practico?""",
    "Russian": """
        Аллергия на арахис | Каких продуктов мне избегать?
        Играет на виолончели | Какой у меня музыкальный инструмент?
        Живёт в Лиссабоне | Какой город мой дом?
        Работает медсестрой | Какая у меня профессия?
        Держит двух кошек | Есть ли у меня питомцы?
        Ездит в офис на велосипеде | Каким транспортом я пользуюсь?
        Дочери шесть лет | Какой возраст у моего ребёнка?
        Плавает каждое утро | Каким спортом я занимаюсь?""",
    "Chinese": """
        对花生过敏 | 我必须避免哪些食物？
        会拉大提琴 | 我的乐器是什么？
        住在里斯本 | 我的家是哪个城市？
        是一名护士 | 我的职业是什么？
        养了两只猫 | 我有宠物吗？
        骑自行车去办公室 | 我怎么通勤？
        女儿六岁 | 我的孩子多大？
        每天早上游泳 | 我做什么运动？""",
    "Japanese": """
        ピーナッツアレルギーがある | 避けるべき食べ物は？
        チェロを弾く | 私の楽器は何？
        リスボンに住んでいる | 私の家はどの都市？
        看護師として働いている | 私の職業は？
        猫を二匹飼っている | ペットはいますか？
        自転車で会社に行く | 通勤手段は？
        六歳の娘がいる | 子どもの年齢は？
        毎朝泳いでいる | どんなスポーツをする？""",
}


def main() -> None:
    embed, rows = embedder(), []
    for language, lines in PAIRS.items():
        facts, asked = zip(*(line.strip().split(" | ") for line in lines.strip().splitlines()), strict=True)
        questions = [datasets.Question(text, frozenset({n})) for n, text in enumerate(asked)]
        prepared = Prepared(datasets.Account([{"text": fact, "kind": "fact"} for fact in facts], questions), embed)
        related = [prepared.ranking(text).scores[n] for n, text in enumerate(asked)]
        unrelated = [prepared.ranking(text).scores.max() for text in UNRELATED]
        floor = np.mean([prepared.vectors @ embed(text, True) for text in UNRELATED])
        first = f"{sum(prepared.shares(1)):.0f} of {len(facts)}"
        rows.append([language, first, f"{min(related):.2f}", f"{max(unrelated):.2f}", f"{floor:.2f}"])
    print_table(["Language", "Found first", "Lowest related score", "Highest unrelated", "Unrelated cosine"], rows)


if __name__ == "__main__":
    main()
