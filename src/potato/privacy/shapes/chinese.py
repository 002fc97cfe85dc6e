"""Chinese names that nothing announces: a surname, then characters that names are made of."""

import re

from potato.privacy.people import DOUBLE_SURNAMES, SURNAMES
from potato.privacy.placeholders import Found
from potato.privacy.shapes.unmarked import PLAIN_NAME, PUBLIC_NAME
from potato.privacy.wordlists import PUBLIC_FIGURES, words

_IN_NAMES = (
    "伟芳娜秀英敏静丽强磊军洋勇艳杰娟涛明超兰霞平刚桂华建国玉萍红玲芬燕彬鹏辉斌宇浩凯健俊帆帅旭宁龙林欣"
    "佳婷雪慧莹倩晶琳颖洁璐丹阳波飞鑫亮峰志文晓小海春梅凤云珍淑荣兵东成金永德庆忠民福祥瑞利香琴花莉晨博"
    "子梓涵轩睿泽昊然怡诗雨思嘉琪萱彤妍瑶悦梦婉雅若欢畅铭航豪毅诚翔坤楠薇蕾菲露茜媛婧岚岩松柏楷哲皓奕逸"
    "辰宸一天乐立新江山河清秋冬月美惠素翠巧爱兴光世家振学卫宏鸿鹤锋钢威武勤良仁义礼智信贵富康安泰昌盛胜"
    "娥娇姗珊琼瑾瑜璇琦珂玮珠蓉芸芝芹苗荷莲菊萌蓓蕊茹芷沐汐沁淇润源澜滨洪淼炜烨煜熙曦昕昱晖晴朗彦彪霖"
    "少绍维继远达进迪凡亚艺心可依伊佩俐君启培贤骏驰锐锦钰雯霏韵馨黛柳桐梁栋森树根丰正元长庭凌恒悠静"
    "骁邦卿钧铎锴闯策冰兵波琛宸诚淳聪丞笛朵菡翰瀚恺岚蕙烁朔硕姝淞涛婉玺娴湘潇晓筱欣昕羽语昀芸展昭臻征舟竹梓紫"
    "甜鸣瑛岑钦铮翊珺墨诺曼善年石宝士友寿喜双传继承克显宗祖孝敬恩慈爽朝旺兆庚治纯贞姬婵嫣妮婕媚娅"
    "菁茵荃莎蔓蕴芮苒茗萧芊芃荟葵蔚棠桦梵栩楚榕槐柯枫樱杏桃橙沛泓洛洲津浚涓渊湛溪滢漫澄濛瀛灿炎炳焕"
    "煊熠燃玥珏珞琬瑄璋瓒钊铠锡鉴岳峻崇巍屹峥嵩旻昂晏晔晗晟景暄曜望杉歌毓泉焱献珈皎睦祎祺禄禹禾竞亦"
    "蓁繁卓言野"
    "笑筠绮缘羿翼耀聆胤臣舜虹衡裕誉谦豫赫越跃轶辕逍遥邈阔隆雁雍霄霆靖韬韶顺颂飒鲲鸥麒麟黎"
)
# Surnames that more often begin a word, or are one.
_SELDOM = "于向时都和应常管解单车项连费席卫米路游关全包安易文上司令诸皇慕查房党简符纪曲景古仇"
# Surnames that begin hardly any word.
_ONLY_NAMES = (
    "王李刘陈杨赵吴徐郭朱曹袁邓冯韩彭蒋蔡潘吕姚卢姜崔谭汪廖贾韦邹邱尹薛闫郝龚邵郑宋肖董魏沈"
)
_LIKELY_SURNAMES = SURNAMES[:60] + _ONLY_NAMES
ONLY_GIVEN = (
    "静翔锐甜磊婷娜敏芳丽雯伟杰涛娟霞鹏斌浩凯琳颖璐倩莹萍玲芬燕彬辉鑫峰莉琪萱彤妍瑶楠薇蕾媛婧曦"
)
"""Characters that make a name with nearly any surname."""
_SURNAME = "".join(char for char in SURNAMES if char not in _SELDOM)
CANDIDATE = re.compile(
    f"[{_SURNAME}于{''.join(name[1] for name in DOUBLE_SURNAMES)}][{_IN_NAMES}](?=([{_IN_NAMES}]?))"
)
"""Where to try `find_chinese`."""
_NAME = re.compile(f"(?:{'|'.join(DOUBLE_SURNAMES)}|[{_SURNAME}于])[{_IN_NAMES}]{{1,2}}")
_WORDS = words(
    """万一 万元 万家 万达 万年 万平 万新 万小 万美 万利 万金 万双 田野 方言 曾言
    高兴 高峰 高清 高新 高达 高德 高亮 高山 高超 高明 高光 高远 高雅 高贵 高一 高长 高强 高成
    高学 黄金 黄山 黄河 黄海 黄花 江山 江海 江河 江东 江宁 金华 金山 金丝 金花 金星 金正 金立
    白云 白天 白金 白雪 白露 白花 白洁 马达 方正 方可 方家 林海 林子 叶子 孙子 毛子 罗文 罗盘
    周天 周一 周长 唐诗 唐山 杨柳 杨梅 杨树 杨梓 梅花 梅雨 兰花 桂花 桂林 柳树 夏天 夏秋 夏河
    秦山 徐汇 余光 余利 许可 何一 何可 曾一 曾可 龙山 龙华 龙江 雷达 雷雨 石子 石林 宁波 宁德
    温泉 温馨 温良 康乐 康佳 康宁 华东 华山 华丽 华润 华美 华云 蓝天 蓝海 蓝光 蓝月 盛世 盛天
    荣光 沙子 池子 谷子 麦子 苗子 王子 王国 王家 王者 李子 张家 张江 张一 沈阳 洛阳 岳阳 邵阳
    苏宁 苏泊 孔子 孟子 钱江 田子 童心 祝福 祝君 贺新 任一 任天 程一 段子 段一 付一 付清 付成
    谢天 牛子 严正 严明 齐心 毕一 甘露 冷清 冷静 冷光 卓达 吉祥 吉林 吉利 艾灸 庄子 庄家 尚可
    舒心 舒畅 舒康 宫廷 柏林 莫一 武清 武义 陆家 陆军 于一 于新 于国 于海 于小 于长 于文 于天
    于美 于学 于安 于平 于正 于信 于成 于东 于子 于智 于金 于云 于建 于维 于进 于家 于清 于可
    于明 金利 金东 余成 方文 方信 程安 程文 程信 程进 程成 段文 段信 段长 何文 何信 何进 何安
    何清 周进 周新 季红 雷锋 黎明 顾家 施乐 钟山 范文 史诗 章子 汤姆 凌晨 凌云 洪山 鲁山 左一
    左心 阳光 马一 马可 刘海 朱红 韩国 韩文 韩元 姜黄 汪洋 季民 戴森"""
)
_LEADS_IN = (
    "给找和跟与是由让请叫问被向对为把替帮同及了到的户员生师人理长友事管工送下约叫催访谢告天明午"
    "哥姐弟妹妈爸傅退差成"
)
_FOLLOWS = (
    "说的在已昨今明刚也和跟与是会要想来去把给对就都还没不让问从于将能可正那这他她们等及或收发提申反打负"
    "表确审签下买订处请帮需同您你名账手电本上休又再曾目最觉认回投预办有两自周后早晚每先该得到转基未称用"
    "做写看改找取"
)
_A_PLACE = (*"市省区县镇村路街巷桥湖站店馆园厦寺塔", "大道", "大厦", "广场", "公司", "集团", "酒店")
_A_BRAND = ("麻辣烫", "火锅", "餐厅", "牌", "旗舰", "专卖", "烤", "小吃", "面馆", "珠宝", "牛肉")
_PUBLIC_MATTERS = re.compile(
    "诗人|作家|导演|主演|演员|歌手|小说|电影|专辑|皇帝|朝代|[唐宋明清汉]代|百科|冠军|球员|著名|院士|创始人|董事长|《"
)


def find_chinese(text: str, at: int) -> Found | None:
    """The name whose surname ends with the character at an offset."""
    start = at - 1 if at and text[at - 1 : at + 1] in DOUBLE_SURNAMES else at
    name = _NAME.match(text, start)
    if name is None or _is_public(name[0], text[start : start + 4]):
        return None
    end = name.end()
    opens = start == 0 or not _is_han(text[start - 1]) or text[start - 1] in _LEADS_IN
    if end - at == 3 and not _closes(text, end) and _begins_the_rest(text, end - 1):
        end -= 1
    is_word = text[start : start + 2] in _WORDS
    if text.startswith(_A_PLACE + _A_BRAND, end) or text.endswith("师傅", 0, start + 1):
        return None
    if end - start > 2 and not is_word:
        is_name = _closes(text, end) or (opens and name[0][0] in _LIKELY_SURNAMES)
    elif not is_word and (name[0][0] in _ONLY_NAMES or text[end - 1] in ONLY_GIVEN):
        is_name = opens or _closes(text, end)
    else:
        is_name = opens and _closes(text, end) and (not is_word or end - start > 2)
        is_name = is_name and not (is_word and text[end - 1] in "一天小新子文信平安可正成")
    if not is_name:
        return None
    is_public = _PUBLIC_MATTERS.search(text, max(0, start - 20), end + 20)
    return Found(start, end, PUBLIC_NAME if is_public else PLAIN_NAME)


def is_made_like_a_name(value: str) -> bool:
    """For a value that stands by itself, as a table's cell does."""
    return _NAME.fullmatch(value) is not None and value not in _WORDS


def _is_public(name: str, onwards: str) -> bool:
    """A listed name may have a character that names seldom have, or one more that is a word."""
    shorter = name[:-1] if name[-1] in _FOLLOWS else name
    return not PUBLIC_FIGURES.isdisjoint((name, shorter, onwards[:3], onwards))


def _begins_the_rest(text: str, at: int) -> bool:
    """Whether the last character of a name is rather the first of what follows a shorter one."""
    if text[at] == "明":
        return text.startswith(tuple("天年早晚日确白"), at + 1)
    return text[at] in _FOLLOWS and text[at - 1] not in "小晓志建子"


def _closes(text: str, end: int) -> bool:
    return end == len(text) or not _is_han(text[end]) or text[end] in _FOLLOWS


def _is_han(char: str) -> bool:
    return "\u4e00" <= char <= "\u9fff"
